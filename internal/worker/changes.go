package worker

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/diff"
	"github.com/andon/andon/internal/lib/retry"
	"github.com/andon/andon/internal/worker/session"
)

const (
	// A session's changes are counted soon after the first sign of work, and then at a slower pace.
	countAfter = 500 * time.Millisecond
	countEvery = 3 * time.Second
	// countLimit keeps one hung git, as behind a stuck filter, from holding up every session.
	countLimit = time.Minute
)

// changeCounter keeps a session's changed lines current. It takes output or a
// tool call as the sign that files may have changed, so an idle session costs nothing.
type changeCounter struct {
	busy   atomic.Bool
	nudges chan struct{}
}

func (w *Worker) countChanges(ctx context.Context, s *session.Session, ref api.RunRef) *changeCounter {
	c := &changeCounter{nudges: make(chan struct{}, 1)}
	w.running.Go(func() {
		for range c.nudges {
			for wait := countAfter; retry.Sleep(ctx, wait); wait = countEvery {
				wasBusy := c.busy.Load()
				w.count(ctx, s, ref)
				if !wasBusy {
					break
				}
			}
		}
	})
	return c
}

func (c *changeCounter) nudge() {
	select {
	case c.nudges <- struct{}{}:
	default:
	}
}

func (c *changeCounter) setBusy(busy bool) {
	if wasBusy := c.busy.Swap(busy); busy && !wasBusy {
		c.nudge()
	}
}

// stop counts once more.
func (c *changeCounter) stop() {
	c.busy.Store(false)
	c.nudge()
	close(c.nudges)
}

// count runs for one session at a time, so that git never crowds out the agents.
func (w *Worker) count(ctx context.Context, s *session.Session, ref api.RunRef) {
	release, ok := w.machine.AcquireGitSlot(ctx)
	if !ok {
		return
	}
	defer release()
	ctx, cancel := context.WithTimeout(ctx, countLimit)
	defer cancel()
	w.machine.TrySync(ctx, s)
	// Whoever asks for the diff is told what is wrong with the worktree.
	if changes, err := inCheckout(s, func(c git.Worktree) (api.Changes, error) { return diff.Totals(ctx, c) }); err == nil {
		w.tellChanges(ctx, ref, changes)
	}
	w.cueForecast(s, counted)
}

func (w *Worker) tellChanges(ctx context.Context, ref api.RunRef, changes api.Changes) {
	w.reporter.SendLatest(ctx, api.Report{RunRef: ref, Events: []api.Payload{api.WorktreeChanged{Changes: changes}}})
}
