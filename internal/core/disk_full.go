package core

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
)

// urgently lets the updates that are made with ctx use all of the store's reserved disk space.
func urgently(ctx context.Context) context.Context { return store.WithPriority(ctx, store.Urgent) }

// commitReport commits a worker's report. On a full disk, the last of the reserve is kept
// for the reports that finish a task or lead to the end of a session or of a cancelled turn.
func commitReport(ctx context.Context, log *store.Store, report api.Report, take func(*store.Tx) error) error {
	err := log.Update(store.WithPriority(ctx, store.Record), take)
	if !api.HasCode(err, api.CodeStorageFull) {
		return err
	}
	if report.Done || slices.ContainsFunc(report.Events, isEnd) || isHalting(ctx, log, report.SessionID) {
		return log.Update(urgently(ctx), take)
	}
	return err
}

// isHalting reports whether a session has ended, or someone waits for it or its turn to end.
func isHalting(ctx context.Context, log *store.Store, id string) bool {
	halting, err := store.Read(ctx, log, func(v store.View) (bool, error) {
		s, err := v.Session(id)
		if err != nil || s.Stopping || s.Status == api.Ended {
			return true, err
		}
		cancelled := api.TurnCancelled{}.EventType()
		last, err := v.Events(api.EventQuery{SessionID: id, Reverse: true, Limit: 1, Types: []string{cancelled, api.TurnFinished{}.EventType()}})
		return s.InTurn && len(last.Events) == 1 && last.Events[0].Type == cancelled, err
	})
	return halting && err == nil
}

func isEnd(event api.Payload) bool {
	_, ended := event.(api.SessionEnded)
	return ended
}

func readSession(ctx context.Context, log *store.Store, id string) (session.Session, error) {
	return store.Read(ctx, log, func(v store.View) (session.Session, error) { return v.Session(id) })
}

// haltUnlogged carries out a stop or a cancel that the log has no space for, by a live call to the worker.
// The worker reports the outcome once there is space. refusal is returned if nothing is running yet.
func haltUnlogged(ctx context.Context, log *store.Store, workers *fleet, id string, decide rule, refusal error) (api.Session, error) {
	s, err := readSession(ctx, log, id)
	if err != nil {
		return api.Session{}, err
	}
	if s.Status == api.Ended && refusal == nil {
		return s.Session, nil
	}
	change, err := decide(s)
	if err != nil {
		return api.Session{}, err
	}
	m := workers.find(s.Worker)
	if m == nil || len(change.Tasks) == 0 {
		return s.Session, refusal
	}
	worker := workers.standingOf(m)
	if !worker.online() {
		return s.Session, refusal
	}
	halt := api.Halt{RunRef: s.RunRef(), TurnOnly: !slices.ContainsFunc(change.Tasks, func(w api.Work) bool { return w.Stop != nil })}
	ended, err := worker.live.Halt(ctx, halt)
	if api.HasCode(err, api.CodeNotStarted) {
		return s.Session, refusal
	}
	if err != nil {
		return api.Session{}, err
	}
	slog.Warn("the event log is full, so a request was carried out without it", "session", id, "turn_only", halt.TurnOnly)
	if halt.TurnOnly && s.InTurn {
		s.LastTurn = &api.TurnFinished{Outcome: api.OutcomeCancelled}
	} else if !halt.TurnOnly {
		s, _ = s.Apply(api.Event{SessionID: id, Seq: s.Seq, Time: time.Now().UTC(), Payload: ended})
	}
	return s.Session, nil
}

var errOutOfSpace = errors.New("the event log is out of space")

// whileLogHasSpace returns a context that ends with errOutOfSpace once even urgent updates fail.
func whileLogHasSpace(ctx context.Context, log *store.Store) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		for ticks := time.Tick(time.Second); ctx.Err() == nil; {
			select {
			case <-ticks:
				if log.OutOfSpace() {
					cancel(errOutOfSpace)
				}
			case <-ctx.Done():
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}
