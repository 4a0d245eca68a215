package worker

import (
	"context"
	"slices"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/lib/retry"
	"github.com/andon/andon/internal/worker/beads/bd"
	"github.com/andon/andon/internal/worker/report"
	"github.com/andon/andon/internal/worker/session"
)

const (
	// A session's calls of bd are looked for soon after a sign of work, and then at a slower pace.
	lookAfter = 500 * time.Millisecond
	lookEvery = 3 * time.Second
	// lateBy allows for a bd that read the clock, and then waited for the database.
	lateBy = time.Minute
)

// noticeWork takes output or a tool call as the sign that a session may have run bd.
func (w *Worker) noticeWork(ctx context.Context, s *session.Session, busy, toolFinished bool) {
	if wasBusy := stateOf(s).beads.busy.Swap(busy); busy != wasBusy || toolFinished {
		w.look(ctx, s)
	}
}

// oweLook is look for a session that may give no further sign: the next life takes it up.
func (w *Worker) oweLook(ctx context.Context, s *session.Session) {
	w.look(ctx, s)
	report.LogFailure(ctx, "note a look at beads", updateBeads(s, func(r *beadRecord) { r.Untold = stateOf(s).beads.looking }), "session", s.ID)
}

// look tells the core, in the background, what a session has done to beads. It
// goes on while the session is busy or bd is away.
func (w *Worker) look(ctx context.Context, s *session.Session) {
	state := &stateOf(s).beads
	state.mu.Lock()
	defer state.mu.Unlock()
	state.again = true
	if state.looking || state.record.Dir == "" {
		return
	}
	state.looking = true
	w.running.Go(func() {
		for wait := lookAfter; retry.Sleep(ctx, wait); wait = lookEvery {
			state.mu.Lock()
			state.again = false
			state.mu.Unlock()
			err := w.tellTouches(ctx, s)
			if ctx.Err() != nil || bd.IsAway(err) {
				continue
			}
			done := false
			report.LogFailure(ctx, "note a look at beads", updateBeads(s, func(r *beadRecord) {
				done = !state.again && !state.busy.Load()
				if done {
					state.looking, r.Untold = false, false
				}
			}), "session", s.ID)
			if done {
				return // Any other fault of bd's is told to whoever asks for the backlog.
			}
		}
	})
}

func (w *Worker) tellTouches(ctx context.Context, s *session.Session) error {
	rec, began := currentBeads(s), time.Now()
	if rec.Dir == "" {
		return nil
	}
	told, known := map[api.BeadTouch]bool{}, map[string]bool{rec.Bead: true}
	untitled := func(touch api.BeadTouch) api.BeadTouch { touch.Title = ""; return touch }
	for _, touch := range rec.Told {
		told[touch], known[touch.ID] = true, true
	}
	touches, err := w.beads.At(rec.Dir).Touches(ctx, beadActor(s.ID), rec.Since, func(id string) bool { return known[id] })
	if err != nil {
		return err
	}
	var news []api.Payload
	rec.Told = slices.Clone(rec.Told)
	for _, touch := range touches {
		if key := untitled(touch); !told[key] {
			told[key], rec.Told, news = true, append(rec.Told, key), append(news, api.BeadTouched{BeadTouch: touch})
		}
	}
	if len(news) > 0 {
		if err := w.reporter.Send(ctx, api.Report{RunRef: api.RunRef{SessionID: s.ID}, Events: news}); err != nil {
			return err
		}
	}
	return updateBeads(s, func(r *beadRecord) {
		// It moves in steps, so that most looks save nothing.
		r.Told = rec.Told
		if began.Sub(r.Since) > 2*lateBy {
			r.Since = began.Add(-lateBy)
		}
	})
}
