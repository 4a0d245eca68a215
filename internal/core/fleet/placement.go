package core

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
)

// A sieve is one test of a worker, and the reason to give if no worker passes it.
type sieve struct {
	passes func(*member) bool
	reason func(failed []*member) string
}

func because(format string, args ...any) func([]*member) string {
	return func([]*member) string { return fmt.Sprintf(format, args...) }
}

// sieves lists what lasts before what passes, so that a reason names the deeper cause.
// alone says that the workers are one machine's, where a start fails at once for lack of an agent.
func sieves(needs session.Needs, alone bool) []sieve {
	offline, draining, full := "no worker that could run it is online", "every worker that could run it is draining", "every worker that could run it is full"
	if needs.Worker != "" {
		its := "its worker, " + needs.Worker + ", is "
		offline, draining, full = its+"offline", its+"draining", its+"full"
	}
	return []sieve{
		{func(m *member) bool { return m.Epoch > 0 }, because("no worker has registered")},
		{func(m *member) bool { return needs.Worker == "" || m.id == needs.Worker }, because("%s", offline)},
		{
			func(m *member) bool { return hasLabels(m.Info, needs.Labels) },
			func([]*member) string { return "no worker has the labels " + labelsText(needs.Labels) },
		},
		{
			func(m *member) bool { return needs.Runtime == "" || offers(m.Info, needs.Runtime) },
			func(failed []*member) string { return lackOfRuntime(failed, needs.Runtime) },
		},
		{
			func(m *member) bool { return needs.Agent == "" || alone || canRun(m.Info, needs.Runtime, needs.Agent) },
			because("no worker that could run it has the agent %.60q installed", needs.Agent),
		},
		// One that is yet to find a new core is no reason to wait.
		{func(m *member) bool { return !m.givenUp && !m.hungUp }, because("%s", offline)},
		{func(m *member) bool { return !m.Draining }, because("%s", draining)},
		{func(m *member) bool { return !needs.Room || m.Info.Capacity == 0 || m.load < m.Info.Capacity }, because("%s", full)},
	}
}

// sift gives the workers that could take a task now, or else why there are none. It needs mu.
func (f *fleet) sift(tenant string, needs session.Needs) (_ []*member, reason string) {
	left := slices.Clone(f.tenants[tenant])
	// A bead is claimed in the database that the backlog was read from.
	if home := f.homes[repoKey{tenant, needs.Beads}]; home != nil && needs.Worker == "" && len(needs.Labels) == 0 {
		needs.Worker = home.id
	}
	for _, sieve := range sieves(needs, isOneMachine(left)) {
		if !slices.ContainsFunc(left, sieve.passes) {
			return nil, sieve.reason(left)
		}
		left = slices.DeleteFunc(left, func(m *member) bool { return !sieve.passes(m) })
	}
	return left, ""
}

// choose reserves room on the least loaded worker that can take a task. With
// neither a worker nor a reason, one could, but is not polling just now.
func (f *fleet) choose(tenant string, needs session.Needs) (chosen *member, reason string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	able, reason := f.sift(tenant, needs)
	for _, m := range able {
		if m.polls > 0 && m.online() && (chosen == nil || m.load < chosen.load) {
			chosen = m
		}
	}
	if chosen != nil && needs.Room {
		chosen.load++
	}
	return chosen, reason
}

func isOneMachine(members []*member) bool {
	return len(members) > 0 && !slices.ContainsFunc(members, func(m *member) bool { return !m.Info.BuiltIn })
}

func offers(worker api.WorkerInfo, runtime string) bool {
	return slices.Contains(worker.Capabilities, api.RuntimeCapability(runtime))
}

func runtimeNamed(worker api.WorkerInfo, name string) (runtime api.RuntimeInfo, known bool) {
	if at := slices.IndexFunc(worker.Runtimes, func(r api.RuntimeInfo) bool { return r.Name == name }); at >= 0 {
		return worker.Runtimes[at], true
	}
	return runtime, false
}

// canRun leaves it to a sandbox's image to have the agent's program.
func canRun(worker api.WorkerInfo, runtime, name string) bool {
	agent := agentNamed(worker, name)
	place, _ := runtimeNamed(worker, runtime)
	return agent != nil && (agent.Installed || place.Sandbox)
}

func hasLabels(worker api.WorkerInfo, labels map[string]string) bool {
	for name, wanted := range labels {
		if value, has := worker.Labels[name]; !has || value != wanted {
			return false
		}
	}
	return true
}

func labelsText(labels map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		pairs = append(pairs, name+"="+labels[name])
	}
	return strings.Join(pairs, ", ")
}

func lackOfRuntime(members []*member, name string) string {
	for _, m := range members {
		if runtime, _ := runtimeNamed(m.Info, name); runtime.Missing != "" {
			cause, _, _ := strings.Cut(runtime.Missing, "\n")
			return fmt.Sprintf("no worker offers the runtime %q; on %s, %s", name, m.Info.Name, cause)
		}
	}
	return fmt.Sprintf("no worker that could run it has the runtime %.60q", name)
}

// queue lets a new session wait for a worker. If none could take its tasks now,
// the reason commits with it; the placer keeps that current.
func (c *Core) queue(tx *store.Tx, s session.Session, tasks []api.Work) (session.Session, error) {
	if err := c.checkOffered(s); err != nil {
		return s, err
	}
	var reason string
	for _, work := range tasks {
		if needs := s.Needs(work); needs != nil {
			c.fleet.mu.Lock()
			_, reason = c.fleet.sift(s.Tenant, *needs)
			c.fleet.mu.Unlock()
		}
	}
	applied, err := tx.Apply(s, coreActor, s.Wait(reason))
	return applied.Session, err
}

// checkOffered refuses a session that could never start. In a fleet, or with labels
// that ask for one, the worker that it needs may be yet to come.
func (c *Core) checkOffered(s session.Session) error {
	if err := api.CheckLabels(s.Labels); err != nil {
		return err
	}
	if api.IsGitURL(s.Repo) {
		if err := api.CheckGitURL(s.Repo); err != nil {
			return err
		}
		if !s.Spec.Worktree {
			return api.Invalid(api.CodeURLWithoutWorktree, "a git URL needs a worktree to be checked out in").WithHint("name a folder, or let the session have a worktree")
		}
	}
	c.fleet.mu.Lock()
	defer c.fleet.mu.Unlock()
	members := c.fleet.tenants[s.Tenant]
	if !isOneMachine(members) || len(s.Labels) > 0 || slices.ContainsFunc(members, func(m *member) bool { return offers(m.Info, s.Runtime) }) {
		return nil
	}
	if runtime, known := runtimeNamed(members[0].Info, s.Runtime); known {
		cause, next, _ := strings.Cut(runtime.Missing, "\n")
		return api.Invalid(api.CodeRuntimeMissing, "the %s runtime can't be used here: %s", s.Runtime, cause).WithHint("%s", next)
	}
	return api.Invalid(api.CodeUnknownRuntime, "no worker has the runtime %.60q", s.Runtime).
		WithHint("the worker offers %s", strings.ReplaceAll(strings.Join(members[0].Info.Capabilities, ", "), api.RuntimeCapability(""), ""))
}
