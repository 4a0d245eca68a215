package worker

import (
	"context"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/git"
)

// countEvery paces the counting of a busy session's changes.
const countEvery = 3 * time.Second

// changeCounter keeps a session's changed lines current. It takes output as the
// sign that files may have changed, so an idle session costs nothing.
type changeCounter struct {
	busy chan bool
}

func (w *Worker) countChanges(ctx context.Context, s *session, ref api.RunRef) changeCounter {
	counter := changeCounter{busy: make(chan bool, 1)}
	w.running.Go(func() {
		var due <-chan time.Time
		for busy, open := false, true; open; {
			select {
			case busy, open = <-counter.busy:
				if !open || !busy && due != nil {
					w.count(ctx, s, ref)
					due = nil
				} else if due == nil {
					due = time.After(countEvery)
				}
			case <-due:
				w.count(ctx, s, ref)
				if due = nil; busy {
					due = time.After(countEvery)
				}
			}
		}
	})
	return counter
}

// setBusy never waits: a newer state replaces one that was not yet read.
func (c changeCounter) setBusy(busy bool) {
	select {
	case <-c.busy:
	default:
	}
	c.busy <- busy
}

// stop counts once more.
func (c changeCounter) stop() { close(c.busy) }

// count runs for one session at a time, so that git never crowds out the agents.
func (w *Worker) count(ctx context.Context, s *session, ref api.RunRef) {
	select {
	case w.counting <- struct{}{}:
		defer func() { <-w.counting }()
	case <-ctx.Done():
		return
	}
	// Whoever asks for the diff is told what is wrong with the worktree.
	if changes, err := inCheckout(s, func(c git.Worktree) (api.Changes, error) { return c.Changes(ctx) }); err == nil {
		w.tellChanges(ctx, ref, changes)
	}
}

// tellChanges tries once: the next count is as good.
func (w *Worker) tellChanges(ctx context.Context, ref api.RunRef, changes api.Changes) {
	_ = w.core.Report(ctx, w.self, api.Report{RunRef: ref, Events: []api.Payload{api.WorktreeChanged{Changes: changes}}})
}
