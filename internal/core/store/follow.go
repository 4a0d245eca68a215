package store

import (
	"context"

	"github.com/andon/andon/api"
)

// Follow gives a channel that has a value after each commit of an event of the query's
// session and types, in ctx's tenant. Call it before reading, and stop when done.
func (s *Store) Follow(ctx context.Context, query api.EventQuery) (appended <-chan struct{}, stop func()) {
	f := &follower{tenant: TenantOf(ctx), sessionID: query.SessionID, types: map[string]bool{}, appended: make(chan struct{}, 1)}
	for _, eventType := range typesOf(query.Types) {
		f.types[eventType] = true
	}
	s.bus.addFollower(f)
	return f.appended, func() { s.bus.removeFollower(f) }
}

// follower sleeps through the events that it would skip: a read for each would slow the writer.
type follower struct {
	tenant, sessionID string // empty for all
	types             map[string]bool
	appended          chan struct{}
}

// tidings are what followers are told of an event.
type tidings struct{ tenant, sessionID, eventType string }

func (f *follower) wantsAny(logged map[tidings]bool) bool {
	for event := range logged {
		if (f.sessionID == "" || f.sessionID == event.sessionID) && (f.tenant == "" || f.tenant == event.tenant) && f.types[event.eventType] {
			return true
		}
	}
	return false
}

func (f *follower) wake() {
	select {
	case f.appended <- struct{}{}:
	default:
	}
}
