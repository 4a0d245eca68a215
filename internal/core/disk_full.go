package core

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/store"
	"github.com/andon/andon/internal/core/transition"
	"github.com/andon/andon/internal/lib/retry"
)

// spaceCheckInterval is how often a waiting Stop checks whether the log has run out of space.
const spaceCheckInterval = time.Second

var errOutOfSpace = errors.New("the event log is out of space")

// withReservedSpace returns a context whose updates may use all of the store's reserved disk space.
func withReservedSpace(ctx context.Context) context.Context {
	return store.WithPriority(ctx, store.Urgent)
}

// haltUnlogged carries out a stop or a cancel that the log has no space for, by a live call
// to the worker. The worker reports the outcome once there is space again.
//
// logErr is the error with which logging the request failed, or nil if the request was
// logged. haltUnlogged returns logErr if the worker can't be reached, or if nothing is running yet.
func (c *Core) haltUnlogged(ctx context.Context, id string, rule transition.Rule, logErr error) (api.Session, error) {
	s, err := c.Query.Session(ctx, id)
	if err != nil {
		return api.Session{}, err
	}
	if s.Status == api.Ended && logErr == nil {
		return s.Session, nil
	}
	change, err := rule(s)
	if err != nil {
		return api.Session{}, err
	}
	worker, err := c.Fleet.Live(s.Worker)
	if err != nil || len(change.Tasks) == 0 {
		return s.Session, logErr
	}
	isStop := slices.ContainsFunc(change.Tasks, func(work api.Work) bool { return work.Stop != nil })
	ended, err := worker.Halt(ctx, api.Halt{RunRef: s.RunRef(), TurnOnly: !isStop})
	if api.HasCode(err, api.CodeNotStarted) {
		return s.Session, logErr
	}
	if err != nil {
		return api.Session{}, err
	}
	slog.Warn("the event log is full, so a request was carried out without it", "session", id, "turn_only", !isStop)
	// The answer shows the session as it will be once the worker's report is logged.
	if isStop {
		s, _ = s.Apply(api.Event{SessionID: id, Seq: s.Seq, Time: time.Now().UTC(), Payload: ended})
	} else if s.InTurn {
		s.LastTurn = &api.TurnFinished{Outcome: api.OutcomeCancelled}
	}
	return s.Session, nil
}

// whileLogHasSpace returns a context that is cancelled with errOutOfSpace once even the reserved space is used up.
func whileLogHasSpace(ctx context.Context, db *store.Store) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		for retry.Sleep(ctx, spaceCheckInterval) {
			if db.OutOfSpace() {
				cancel(errOutOfSpace)
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}
