package worker

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git/remove"
	"github.com/andon/andon/internal/lib/retry"
	"github.com/andon/andon/internal/worker/report"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/session"
)

const (
	tidyEvery = time.Minute
	// removeEvery paces the tries at a sandbox that holds nothing of ours, and whose engine may be gone for good.
	removeEvery = 15 * time.Minute
)

// describeRuntimes offers the default runtime even when it is missing, so that a first session says what to install.
func (w *Worker) describeRuntimes() (known []api.RuntimeInfo, offered []string) {
	for _, name := range slices.Sorted(maps.Keys(w.Runtimes)) {
		info := api.RuntimeInfo{Name: name, Sandbox: runtime.IsIsolated(w.Runtimes[name])}
		if err := w.Runtimes[name].Check(); err != nil && name != api.DefaultRuntime {
			info.Missing = err.Error()
		} else {
			offered = append(offered, api.RuntimeCapability(name))
		}
		known = append(known, info)
	}
	return known, offered
}

// leaveSandbox refuses a removal while work may be in a sandbox alone. By force it
// goes ahead, and a sandbox that can't be reached goes later.
func (w *Worker) leaveSandbox(ctx context.Context, s *session.Session, force bool) error {
	rec, _ := s.Current()
	if sandbox, ok := w.Runtimes[rec.Runtime].(runtime.FileSyncer); ok && force {
		// A removal that is refused must have given up nothing.
		if rec.Checkout != nil {
			if err := remove.CheckUnlocked(*rec.Checkout); err != nil {
				return err
			}
		}
		report.LogFailure(ctx, "empty a removed session's sandbox", sandbox.Abandon(ctx, s.ID), "session", s.ID)
		return nil
	}
	err := w.machine.Sync(ctx, s)
	if err == nil {
		return nil
	}
	problem := api.AsProblem(err)
	// The warning is in the detail, because the web page shows a button for a forced removal in place of the hint.
	return api.Conflict(api.CodeUnsavedWork, "%s. Work that is only in the sandbox can't be saved to the trash", problem.Detail).
		WithHint("%s", cmp.Or(problem.Hint, "try again once it can be reached"))
}

// tidySandboxes copies out what a silent program has changed, and removes the sandboxes that could not be reached when their runs ended.
func (w *Worker) tidySandboxes(ctx context.Context) {
	failed := map[string]time.Time{}
	for retry.Sleep(ctx, tidyEvery) {
		maps.DeleteFunc(failed, func(_ string, at time.Time) bool { return time.Since(at) > removeEvery })
		for _, r := range w.Runtimes {
			syncer, ok := r.(runtime.FileSyncer)
			if !ok {
				continue
			}
			ids, err := r.List(ctx)
			report.LogFailure(ctx, "list the sandboxes", err)
			for _, id := range ids {
				if _, resting := failed[id]; resting {
					continue
				}
				patience, cancel := context.WithTimeout(ctx, 10*tidyEvery)
				if err := syncer.Sync(patience, id); api.HasCode(err, runtime.CodeSandboxNotRemoved) { // The next round tries any other failure again.
					report.LogFailure(ctx, "remove a sandbox", err)
					failed[id] = time.Now()
				}
				cancel()
			}
		}
	}
}
