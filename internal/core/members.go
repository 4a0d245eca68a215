package core

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/andon/andon/api"
)

// member is what the core knows of a worker beyond the store.
type member struct {
	info         api.WorkerInfo
	live         api.Live // nil until it registers with this process
	online       bool     // its leases still hold
	silentSweeps int
}

// fleet tracks which workers are there.
type fleet struct {
	// changing is held from a decision about a worker until its commit, so that
	// a sweep and a heartbeat can't cross.
	changing sync.Mutex

	mu      sync.Mutex
	members map[string]member
}

func (f *fleet) get(id string) member {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.members[id]
}

func (f *fleet) isOnline(id string) bool { return f.get(id).online }

func (f *fleet) set(id string, m member) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.members == nil {
		f.members = map[string]member{}
	}
	f.members[id] = m
}

func (f *fleet) all() []member {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.SortedFunc(maps.Values(f.members), func(a, b member) int { return strings.Compare(a.info.ID, b.info.ID) })
}

// agent finds what some worker says of an agent.
func (f *fleet) agent(name string) *api.AgentInfo {
	for _, m := range f.all() {
		if at := slices.IndexFunc(m.info.Agents, func(a api.AgentInfo) bool { return strings.EqualFold(a.Name, name) }); at >= 0 {
			return &m.info.Agents[at]
		}
	}
	return nil
}
