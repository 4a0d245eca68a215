package changes

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git/diff"
	"github.com/andon/andon/internal/lib/debounce"
	"github.com/andon/andon/internal/worker/feature"
	"github.com/andon/andon/internal/worker/session"
)

const (
	// A count runs soon after the session shows activity, and then less often for as long as the session is busy.
	countDelay    = 500 * time.Millisecond
	countInterval = 3 * time.Second
	// countTimeout keeps one git command that hangs, for example in a git filter, from
	// blocking the counts of every session.
	countTimeout = time.Minute
)

// runHook triggers a count when a run prints output or finishes a tool call, because files may have changed.
// An idle session costs nothing.
type runHook struct {
	feature.NopRunHook
	counts debounce.Loop
	busy   atomic.Bool
}

func (f *Feature) watchRun(_ context.Context, s *session.Session, run *session.Run) feature.RunHook {
	hook := &runHook{}
	hook.counts = debounce.Loop{
		Go:    f.Lifetime.Go,
		Delay: countDelay,
		Work: func(ctx context.Context) (again bool) {
			// busy is read first, so that the last count starts after the session has gone quiet.
			wasBusy := hook.busy.Load()
			f.Count(ctx, s, run.RunRef)
			return wasBusy
		},
		Interval: countInterval,
	}
	return hook
}

func (h *runHook) StateChanged(_ context.Context, change feature.StateChange) {
	wasBusy := h.busy.Swap(change.Busy)
	if change.WorkFinished || change.Busy && !wasBusy {
		h.counts.Trigger()
	}
}

// Close starts a last count.
func (h *runHook) Close() {
	h.busy.Store(false)
	h.counts.Trigger()
}

// Count counts a session's changes now, and reports the totals. It first waits until no other session's
// background work is running git.
func (f *Feature) Count(ctx context.Context, s *session.Session, run api.RunRef) {
	release, ok := f.Machine.AcquireGitSlot(ctx)
	if !ok {
		return
	}
	defer release()
	ctx, cancel := context.WithTimeout(ctx, countTimeout)
	defer cancel()
	f.Machine.TrySync(ctx, s)
	// An error is ignored here. The user sees it when asking for the diff.
	if totals, err := session.InCheckout(ctx, s, diff.Totals); err == nil {
		f.reportTotals(ctx, run, totals)
	}
	f.forecast.FilesWereRead(s)
}

func (f *Feature) reportTotals(ctx context.Context, run api.RunRef, totals api.Changes) {
	f.Reporter.SendLatest(ctx, api.Report{RunRef: run, Events: []api.Payload{api.WorktreeChanged{Changes: totals}}})
}
