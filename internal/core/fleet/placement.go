package fleet

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
)

// filter is one requirement on a worker, with the reason to show if no worker meets it.
type filter struct {
	passes func(*member) bool
	reason func(rejected []*member) string
}

func fixedReason(format string, args ...any) func([]*member) string {
	return func([]*member) string { return fmt.Sprintf(format, args...) }
}

// filtersFor returns the requirements of a task. Permanent ones come before
// temporary ones, so that the reason names the cause that needs fixing first.
//
// If all workers are built in, the agent is not checked: the start then fails at once
// with a clear error, which is better than waiting for a worker that will never come.
func filtersFor(needs session.Needs, allBuiltIn bool) []filter {
	offline := "no worker that could run it is online"
	draining := "every worker that could run it is draining"
	full := "every worker that could run it is full"
	if needs.Worker != "" {
		prefix := "its worker, " + needs.Worker + ", is "
		offline, draining, full = prefix+"offline", prefix+"draining", prefix+"full"
	}
	return []filter{
		{func(m *member) bool { return m.Epoch > 0 }, fixedReason("no worker has registered")},
		{func(m *member) bool { return needs.Worker == "" || m.id == needs.Worker }, fixedReason("%s", offline)},
		{
			func(m *member) bool { return hasLabels(m.Info, needs.Labels) },
			func([]*member) string { return "no worker has the labels " + formatLabels(needs.Labels) },
		},
		{
			func(m *member) bool { return needs.Runtime == "" || offersRuntime(m.Info, needs.Runtime) },
			func(rejected []*member) string { return explainMissingRuntime(rejected, needs.Runtime) },
		},
		{
			func(m *member) bool {
				return needs.Agent == "" || allBuiltIn || canRunAgent(m.Info, needs.Runtime, needs.Agent)
			},
			fixedReason("no worker that could run it has the agent %.60q installed", needs.Agent),
		},
		// A worker that has not yet connected to a new leader passes, because it is expected soon.
		{func(m *member) bool { return !m.timedOut && !m.disconnected }, fixedReason("%s", offline)},
		{func(m *member) bool { return !m.Draining }, fixedReason("%s", draining)},
		{func(m *member) bool { return !needs.UsesCapacity || m.Info.Capacity == 0 || m.load < m.Info.Capacity }, fixedReason("%s", full)},
	}
}

// candidatesLocked returns the workers that could take a task now or, if there are none, the reason.
func (r *registry) candidatesLocked(tenant string, needs session.Needs) (_ []*member, reason string) {
	candidates := slices.Clone(r.byTenant[tenant])
	// A bead must be claimed in the same bd database that the backlog was read from.
	if repoWorker := r.repoWorkers[repoKey{tenant, needs.BeadsRepo}]; repoWorker != nil && needs.Worker == "" && len(needs.Labels) == 0 {
		needs.Worker = repoWorker.id
	}
	for _, filter := range filtersFor(needs, areAllBuiltIn(candidates)) {
		if !slices.ContainsFunc(candidates, filter.passes) {
			return nil, filter.reason(candidates)
		}
		candidates = slices.DeleteFunc(candidates, func(m *member) bool { return !filter.passes(m) })
	}
	return candidates, ""
}

// waitReason returns why no worker could take a task now, or "" if one could.
func (r *registry) waitReason(tenant string, needs session.Needs) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, reason := r.candidatesLocked(tenant, needs)
	return reason
}

// reserve chooses the least loaded worker that can take a task, and adds the task to its load.
// If both results are empty, some worker could take the task, but that worker is not polling right now.
func (r *registry) reserve(tenant string, needs session.Needs) (chosen *member, reason string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	candidates, reason := r.candidatesLocked(tenant, needs)
	for _, m := range candidates {
		if m.waitingPolls > 0 && m.isOnline() && (chosen == nil || m.load < chosen.load) {
			chosen = m
		}
	}
	if chosen != nil && needs.UsesCapacity {
		chosen.load++
	}
	return chosen, reason
}

// areAllBuiltIn reports whether there is at least one worker, and every worker runs in a core's own process.
func areAllBuiltIn(members []*member) bool {
	return len(members) > 0 && !slices.ContainsFunc(members, func(m *member) bool { return !m.Info.BuiltIn })
}

func offersRuntime(worker api.WorkerInfo, runtime string) bool {
	return slices.Contains(worker.Capabilities, api.RuntimeCapability(runtime))
}

func runtimeNamed(worker api.WorkerInfo, name string) (runtime api.RuntimeInfo, known bool) {
	if i := slices.IndexFunc(worker.Runtimes, func(r api.RuntimeInfo) bool { return r.Name == name }); i >= 0 {
		return worker.Runtimes[i], true
	}
	return runtime, false
}

// canRunAgent reports whether a worker can run an agent. In a sandbox the image
// supplies the agent's program, so the worker does not need it installed.
func canRunAgent(worker api.WorkerInfo, runtimeName, agentName string) bool {
	agent := agentNamed(worker, agentName)
	runtime, _ := runtimeNamed(worker, runtimeName)
	return agent != nil && (agent.Installed || runtime.Sandbox)
}

func hasLabels(worker api.WorkerInfo, labels map[string]string) bool {
	for name, wanted := range labels {
		if value, ok := worker.Labels[name]; !ok || value != wanted {
			return false
		}
	}
	return true
}

func formatLabels(labels map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		pairs = append(pairs, name+"="+labels[name])
	}
	return strings.Join(pairs, ", ")
}

func explainMissingRuntime(members []*member, name string) string {
	for _, m := range members {
		if runtime, _ := runtimeNamed(m.Info, name); runtime.Missing != "" {
			cause, _, _ := strings.Cut(runtime.Missing, "\n")
			return fmt.Sprintf("no worker offers the runtime %q; on %s, %s", name, m.Info.Name, cause)
		}
	}
	return fmt.Sprintf("no worker that could run it has the runtime %.60q", name)
}

// Admit is called in the transaction that creates a session, with the session's first tasks.
// It refuses a session that could never start. If no worker can take the session now, it
// records the reason, which the placer then keeps up to date.
func (f *Fleet) Admit(tx *store.Tx, s session.Session, tasks []api.Work) (session.Session, error) {
	if err := validatePlacement(s); err != nil {
		return s, err
	}
	if err := f.registry.checkRuntimeOffered(s); err != nil {
		return s, err
	}
	var reason string
	for _, work := range tasks {
		if needs := s.Needs(work); needs != nil {
			reason = f.registry.waitReason(s.Tenant, *needs)
		}
	}
	applied, err := tx.Apply(s, store.CoreActor, s.RecordWaitReason(reason))
	return applied.Session, err
}

// validatePlacement refuses labels or a git URL that no worker could accept.
func validatePlacement(s session.Session) error {
	if err := api.CheckLabels(s.Labels); err != nil {
		return err
	}
	if !api.IsGitURL(s.Repo) {
		return nil
	}
	if err := api.CheckGitURL(s.Repo); err != nil {
		return err
	}
	if !s.Spec.Worktree {
		return api.Invalid(api.CodeURLWithoutWorktree, "a git URL needs a worktree to be checked out in").WithHint("name a folder, or let the session have a worktree")
	}
	return nil
}

// checkRuntimeOffered refuses a session whose runtime the built-in worker lacks. If there are remote
// workers, or the session has labels, a suitable worker may still register, and so the session waits.
func (r *registry) checkRuntimeOffered(s session.Session) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	members := r.byTenant[s.Tenant]
	if !areAllBuiltIn(members) || len(s.Labels) > 0 || slices.ContainsFunc(members, func(m *member) bool { return offersRuntime(m.Info, s.Runtime) }) {
		return nil
	}
	worker := members[0].Info
	if runtime, known := runtimeNamed(worker, s.Runtime); known {
		cause, hint, _ := strings.Cut(runtime.Missing, "\n")
		return api.Invalid(api.CodeRuntimeMissing, "the %s runtime can't be used here: %s", s.Runtime, cause).WithHint("%s", hint)
	}
	offered := strings.ReplaceAll(strings.Join(worker.Capabilities, ", "), api.RuntimeCapability(""), "")
	return api.Invalid(api.CodeUnknownRuntime, "no worker has the runtime %.60q", s.Runtime).WithHint("the worker offers %s", offered)
}
