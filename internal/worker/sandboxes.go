package worker

import (
	"context"
	"maps"
	"slices"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/agent"
	"github.com/andon/andon/internal/worker/runtime"
)

func confines(r runtime.Runtime) bool { return slices.Contains(r.Capabilities(), api.CanConfine) }

// describeRuntimes offers the default runtime even when it is missing, so that a first session says what to install.
func (w *Worker) describeRuntimes() (known []api.RuntimeInfo, offered []string) {
	for _, name := range slices.Sorted(maps.Keys(w.Runtimes)) {
		info := api.RuntimeInfo{Name: name, Sandbox: confines(w.Runtimes[name])}
		if err := w.Runtimes[name].Check(); err != nil && name != api.DefaultRuntime {
			info.Missing = err.Error()
		} else {
			offered = append(offered, api.RuntimeCapability(name))
		}
		known = append(known, info)
	}
	return known, offered
}

// confine fits a run to its runtime, if that is a sandbox.
func (w *Worker) confine(*runtime.Spec, runtime.Runtime, api.Task, api.SessionCreated, agent.Agent, record) error {
	return nil
}

// sync makes a session's worktree and its sandbox's copy the same. Call it before
// taking the work, and after changing it.
func (w *Worker) sync(ctx context.Context, s *session) error {
	rec, _ := s.current()
	if r := w.Runtimes[rec.Runtime]; r != nil {
		return r.Sync(ctx, s.id)
	}
	return nil
}

// freshen is sync for those who only look, to whom the last copy is better than none.
func (w *Worker) freshen(ctx context.Context, s *session) { _ = w.sync(ctx, s) }

func (w *Worker) leaveSandbox(context.Context, *session, bool) error { return nil }
