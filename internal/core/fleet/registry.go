package fleet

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

// allTenants is the argument of registry.list that selects every worker.
const allTenants = ""

// member is a worker that has registered, with this core or with an earlier leader.
type member struct {
	id, tenant string

	// changeMu is held from a decision about the worker until that decision is committed, so that a sweep
	// and a heartbeat can't interleave.
	changeMu sync.Mutex
	status   // guarded by registry.mu
}

// status is what the core currently knows about a worker.
type status struct {
	store.Worker // the part that is stored; its Epoch is zero until the first registration

	live       *workerrpc.Live // nil unless the worker is connected to this process
	connection *connection     // nil for a worker that runs in this process

	silentSweeps int  // sweeps since the last heartbeat
	timedOut     bool // set before Silent=true is stored, and cleared only after Silent=false is stored
	disconnected bool // it had a connection to this process, which has closed

	waitingPolls  int  // calls of Poll that are waiting for a task
	load          int  // how many sessions it has, as counted by the placer
	loadIsCurrent bool // false once load may have dropped
}

func (s *status) isOnline() bool { return s.live != nil && !s.timedOut }

// repoKey identifies a repo among the workers of one tenant.
type repoKey struct{ tenant, repo string }

// registry is the in-memory record of the workers. Only the leader writes their
// rows in the store, so the registry is never out of date.
type registry struct {
	placerWakeups chan struct{}

	mu           sync.Mutex // never held during I/O
	members      map[string]*member
	byTenant     map[string][]*member // in the order in which they were added
	repoWorkers  map[repoKey]*member  // the worker that last found each repo
	queueIsStale bool                 // the placer must read the whole queue again
}

func newRegistry(saved []store.Worker) *registry {
	r := &registry{
		placerWakeups: make(chan struct{}, 1),
		members:       map[string]*member{},
		byTenant:      map[string][]*member{},
		repoWorkers:   map[repoKey]*member{},
	}
	for _, worker := range saved {
		r.addLocked(worker)
	}
	return r
}

// tenantOf returns the tenant of a request. The core's own work belongs to the default tenant.
func tenantOf(ctx context.Context) string { return cmp.Or(store.TenantOf(ctx), api.DefaultTenant) }

func (r *registry) addLocked(saved store.Worker) *member {
	m := &member{id: saved.Info.ID, tenant: saved.Tenant, status: status{Worker: saved, timedOut: saved.Silent}}
	r.members[m.id] = m
	r.byTenant[m.tenant] = append(r.byTenant[m.tenant], m)
	return m
}

// remove drops a worker. The caller must hold m.changeMu.
func (r *registry) remove(m *member) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.members, m.id)
	r.byTenant[m.tenant] = slices.DeleteFunc(r.byTenant[m.tenant], func(other *member) bool { return other == m })
	maps.DeleteFunc(r.repoWorkers, func(_ repoKey, repoWorker *member) bool { return repoWorker == m })
	r.wakePlacer()
}

// lockMember locks m.changeMu. If the worker has been removed meanwhile, it unlocks again and returns false.
func (r *registry) lockMember(m *member) bool {
	m.changeMu.Lock()
	if r.find(m.id) != m {
		m.changeMu.Unlock()
		return false
	}
	return true
}

// find returns the worker with an id, or nil.
func (r *registry) find(id string) *member {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.members[id]
}

// live returns the live calls that a worker offers, or nil if it is not online.
func (r *registry) live(id string) *workerrpc.Live {
	r.mu.Lock()
	defer r.mu.Unlock()
	if m := r.members[id]; m != nil && m.isOnline() {
		return m.live
	}
	return nil
}

// list returns the workers of one tenant, or of allTenants.
func (r *registry) list(tenant string) (members []*member) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if tenant != allTenants {
		return slices.Clone(r.byTenant[tenant])
	}
	for _, ofTenant := range r.byTenant {
		members = append(members, ofTenant...)
	}
	return members
}

// statusOf returns a copy of a worker's status.
func (r *registry) statusOf(m *member) status {
	r.mu.Lock()
	defer r.mu.Unlock()
	return m.status
}

// update changes a worker's status, and returns a copy of the result.
func (r *registry) update(m *member, change func(*status)) status {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&m.status)
	return m.status
}

func (r *registry) findAgent(tenant, name string) (found *api.AgentInfo) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, m := range r.byTenant[tenant] {
		agent := agentNamed(m.Info, name)
		if agent != nil && agent.Installed {
			return agent
		}
		if found == nil {
			found = agent
		}
	}
	return found
}

func agentNamed(worker api.WorkerInfo, name string) *api.AgentInfo {
	if i := slices.IndexFunc(worker.Agents, func(a api.AgentInfo) bool { return strings.EqualFold(a.Name, name) }); i >= 0 {
		return &worker.Agents[i]
	}
	return nil
}

func (r *registry) repoWorker(repo repoKey) *member {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.repoWorkers[repo]
}

func (r *registry) setRepoWorker(repo repoKey, m *member) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.repoWorkers[repo] = m
}

// wakePlacer makes the placer run another pass. It never blocks.
func (r *registry) wakePlacer() {
	select {
	case r.placerWakeups <- struct{}{}:
	default:
	}
}

// invalidateLoad makes the placer count a worker's sessions again. Call it when the worker may have gained room.
func (r *registry) invalidateLoad(m *member) {
	r.update(m, func(s *status) { s.loadIsCurrent = false })
	r.wakePlacer()
}

// invalidateQueue makes the placer read the whole queue again. Call it when tasks have been put back in the queue.
func (r *registry) invalidateQueue() {
	r.mu.Lock()
	r.queueIsStale = true
	r.mu.Unlock()
	r.wakePlacer()
}

// takeInvalidations returns what has been invalidated, and then forgets it.
// The placer calls it before it reads the store, so that it misses no change made during the read.
func (r *registry) takeInvalidations() (staleLoads []*member, queueIsStale bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, members := range r.byTenant {
		for _, m := range members {
			if !m.loadIsCurrent {
				m.loadIsCurrent = true
				staleLoads = append(staleLoads, m)
			}
		}
	}
	queueIsStale = r.queueIsStale
	r.queueIsStale = false
	return staleLoads, queueIsStale
}
