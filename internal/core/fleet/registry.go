package core

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/store"
	"github.com/andon/andon/internal/workerrpc"
)

// member is a worker that has registered, with this core or an earlier one.
type member struct {
	id, tenant string

	// changing is held from a decision about the worker until its commit, so that
	// a sweep and a heartbeat can't cross.
	changing sync.Mutex
	standing // guarded by fleet.mu
}

// standing is what the core knows of a worker now.
type standing struct {
	store.Worker                 // its epoch is zero until it first registers
	live         *workerrpc.Live // nil unless it is connected to this process
	connection   *Connection     // nil for a worker in this process
	givenUp      bool            // set before Silent is saved, and cleared after
	hungUp       bool            // its connection to this process has closed
	silentSweeps int
	polls        int  // that wait for a task
	load         int  // its sessions, as the placer counts them
	counted      bool // false once load may have dropped
}

func (s *standing) online() bool { return s.live != nil && !s.givenUp }

// repoKey names a repo as one tenant's workers know it.
type repoKey struct{ tenant, repo string }

// fleet tracks which workers are there. The one core that leads is the only
// writer of their rows, so it answers from memory.
type fleet struct {
	nudges  chan struct{} // for the placer
	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup // the placer and the connections

	mu      sync.Mutex // never held over I/O
	members map[string]*member
	tenants map[string][]*member // in the order that they came
	homes   map[repoKey]*member  // who last answered for each repo
	reread  bool                 // the placer must read the queue afresh
}

// tenantOf takes the core's own work for the default tenant's.
func tenantOf(ctx context.Context) string { return cmp.Or(store.TenantOf(ctx), api.DefaultTenant) }

// add needs mu.
func (f *fleet) add(saved store.Worker) *member {
	m := &member{id: saved.Info.ID, tenant: saved.Tenant, standing: standing{Worker: saved, givenUp: saved.Silent}}
	f.members[m.id], f.tenants[m.tenant] = m, append(f.tenants[m.tenant], m)
	return m
}

// remove needs m.changing.
func (f *fleet) remove(m *member) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.members, m.id)
	f.tenants[m.tenant] = slices.DeleteFunc(f.tenants[m.tenant], func(other *member) bool { return other == m })
	maps.DeleteFunc(f.homes, func(_ repoKey, home *member) bool { return home == m })
	f.nudge()
}

// hold takes m.changing, unless the worker has been forgotten meanwhile.
func (f *fleet) hold(m *member) bool {
	m.changing.Lock()
	if f.find(m.id) != m {
		m.changing.Unlock()
		return false
	}
	return true
}

func (f *fleet) find(id string) *member {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.members[id]
}

// all gives the members of a tenant or, for none, of every tenant.
func (f *fleet) all(tenant string) (members []*member) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if tenant != "" {
		return slices.Clone(f.tenants[tenant])
	}
	for _, some := range f.tenants {
		members = append(members, some...)
	}
	return members
}

func (f *fleet) standingOf(m *member) standing {
	f.mu.Lock()
	defer f.mu.Unlock()
	return m.standing
}

// change gives the standing that it leaves.
func (f *fleet) change(m *member, change func(*standing)) standing {
	f.mu.Lock()
	defer f.mu.Unlock()
	change(&m.standing)
	return m.standing
}

// agent finds what a tenant's workers say of an agent, best of all one that has it installed.
func (f *fleet) agent(tenant, name string) (found *api.AgentInfo) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, m := range f.tenants[tenant] {
		if agent := agentNamed(m.Info, name); agent != nil && agent.Installed {
			return agent
		} else if found == nil {
			found = agent
		}
	}
	return found
}

func agentNamed(worker api.WorkerInfo, name string) *api.AgentInfo {
	if at := slices.IndexFunc(worker.Agents, func(a api.AgentInfo) bool { return strings.EqualFold(a.Name, name) }); at >= 0 {
		return &worker.Agents[at]
	}
	return nil
}

// nudge has the placer look again.
func (f *fleet) nudge() {
	select {
	case f.nudges <- struct{}{}:
	default:
	}
}

// recount is for a worker that may have room again.
func (f *fleet) recount(m *member) {
	f.change(m, func(s *standing) { s.counted = false })
	f.nudge()
}

// requeue is for tasks that are back in the queue.
func (f *fleet) requeue() {
	f.mu.Lock()
	f.reread = true
	f.mu.Unlock()
	f.nudge()
}

// close ends the placer and every connection.
func (f *fleet) close() {
	f.mu.Lock()
	f.end()
	f.mu.Unlock()
	f.running.Wait()
}
