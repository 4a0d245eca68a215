package worker

import (
	"cmp"
	"context"
	"maps"
	"net"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/git/remove"
	"github.com/andon/andon/internal/worker/runtime"
)

const (
	freshenPatience = 30 * time.Second
	tidyEvery       = time.Minute
	// removeEvery paces the tries at a sandbox that holds nothing of ours, and whose engine may be gone for good.
	removeEvery = 15 * time.Minute
)

// imagesShell takes the place of the user's, which an image may lack.
var imagesShell = []string{"/bin/sh", "-c", "command -v bash >/dev/null && exec bash; exec /bin/sh"}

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

// confine fits a run to its runtime, if that is a sandbox: it gets a copy of its folder, and nothing of our environment.
func (w *Worker) confine(spec *runtime.Spec, r runtime.Runtime, task api.Task, session api.SessionCreated, program agent.Spec, rec record) error {
	spec.Agent.Notes = w.Host.SessionDir(task.SessionID)
	sandbox, isolated := r.(runtime.Isolator)
	switch {
	case !isolated && (session.Image != "" || session.Offline):
		return api.Invalid(api.CodeNotASandbox, "the %s runtime has no images, and can't turn the network off", rec.Runtime).
			WithHint("choose a sandbox as the runtime, as in `andon new --runtime docker`")
	case !isolated:
		return nil
	case runtime.WorksOnCopy(r) && !session.Worktree:
		return api.Invalid(api.CodeSandboxNeedsWorktree, "a sandbox must not change your own folder, so it needs a worktree")
	}
	settings, err := w.Config()
	if err != nil {
		return err
	}
	repo := repoSettings(settings, *rec.Checkout)
	spec.Sandbox = runtime.Sandbox{
		Tenant: task.Tenant, Image: session.Image, Offline: session.Offline,
		Files: runtime.Files{Checkout: rec.Checkout, Copy: repo.Copy, Home: spec.Agent.Home, Trial: spec.Dir != rec.Checkout.Path},
	}
	own := map[string]string{"ANDON_SESSION": task.SessionID, "ANDON_PORT": strconv.Itoa(rec.Port)}
	if session.Bead != "" {
		own["ANDON_BEAD"] = session.Bead
	}
	if session.MaySpawn { // Nothing else inside has a use for the core.
		maps.Copy(own, task.Access)
		spec.Sandbox.Core = loopbackAddress(task.Access[client.URLVariable])
	}
	switch {
	case spec.JobOutput == "":
		spec.Sandbox.Port = rec.Port
	case !spec.Sandbox.Files.Trial:
		spec.Sandbox.Within, spec.Setup = task.SessionID, repo.Setup
	}
	shell, err := w.shellEnvironment(w.Host.SessionDir(task.SessionID), rec)
	if err != nil {
		return err
	}
	named := sandbox.Variables(settings.Runtimes, shell)
	spec.Env = variables(map[string]string{"COLORTERM": "truecolor", "LANG": "C.UTF-8"}, named, program.Env, task.Env, own)
	spec.Agent.Secrets = append(spec.Agent.Secrets, secrets(named)...)
	spec.Shell = imagesShell
	if spec.JobOutput == "" && len(session.Command) == 0 && slices.Equal(spec.Argv, agent.Shell()) {
		spec.Argv = imagesShell
	}
	return nil
}

// loopbackAddress is empty for a URL that a sandbox can reach by itself.
func loopbackAddress(coreURL string) string {
	if core, err := url.Parse(coreURL); err == nil && (core.Hostname() == "localhost" || net.ParseIP(core.Hostname()).IsLoopback()) {
		return core.Host
	}
	return ""
}

// sync makes a session's worktree and its sandbox's copy the same. Call it before
// taking the work, and after changing it.
func (w *Worker) sync(ctx context.Context, s *session, also ...string) error {
	rec, _ := s.current()
	if syncer, ok := w.Runtimes[rec.Runtime].(runtime.FileSyncer); ok {
		if err := syncer.Sync(ctx, s.id, also...); !api.HasCode(err, runtime.CodeSandboxNotRemoved) {
			return err
		}
	}
	return nil
}

// freshen is sync for those who only look, to whom the last copy is better than none.
func (w *Worker) freshen(ctx context.Context, s *session, also ...string) {
	ctx, cancel := context.WithTimeout(ctx, freshenPatience)
	defer cancel()
	_ = w.sync(ctx, s, also...) // The session's own log tells of what keeps failing.
}

// leaveSandbox refuses a removal while work may be in a sandbox alone. By force it
// goes ahead, and a sandbox that can't be reached goes later.
func (w *Worker) leaveSandbox(ctx context.Context, s *session, force bool) error {
	rec, _ := s.current()
	if sandbox, ok := w.Runtimes[rec.Runtime].(runtime.FileSyncer); ok && force {
		// A removal that is refused must have given up nothing.
		if rec.Checkout != nil {
			if err := remove.CheckUnlocked(*rec.Checkout); err != nil {
				return err
			}
		}
		logFailure(ctx, "empty a removed session's sandbox", sandbox.Abandon(ctx, s.id), "session", s.id)
		return nil
	}
	err := w.sync(ctx, s)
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
	for pause(ctx, tidyEvery) {
		maps.DeleteFunc(failed, func(_ string, at time.Time) bool { return time.Since(at) > removeEvery })
		for _, r := range w.Runtimes {
			syncer, ok := r.(runtime.FileSyncer)
			if !ok {
				continue
			}
			ids, err := r.List(ctx)
			logFailure(ctx, "list the sandboxes", err)
			for _, id := range ids {
				if _, resting := failed[id]; resting {
					continue
				}
				patience, cancel := context.WithTimeout(ctx, 10*tidyEvery)
				if err := syncer.Sync(patience, id); api.HasCode(err, runtime.CodeSandboxNotRemoved) { // The next round tries any other failure again.
					logFailure(ctx, "remove a sandbox", err)
					failed[id] = time.Now()
				}
				cancel()
			}
		}
	}
}
