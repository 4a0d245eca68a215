package store

import (
	"context"

	"github.com/andon/andon/api"
)

// Follow subscribes to the log. It returns a channel that receives a value after each commit of an event that matches
// the query's session and types, and ctx's tenant. Call Follow before reading, and call stop when done.
func (s *Store) Follow(ctx context.Context, query api.EventQuery) (appended <-chan struct{}, stop func()) {
	f := &follower{tenant: TenantOf(ctx), sessionID: query.SessionID, types: map[string]bool{}, appended: make(chan struct{}, 1)}
	for _, eventType := range typesOf(query.Types) {
		f.types[eventType] = true
	}
	s.bus.addFollower(f)
	return f.appended, func() { s.bus.removeFollower(f) }
}

// follower is a reader that waits for certain events. It is not woken for any others, because a read after every
// commit would slow the writer.
type follower struct {
	tenant, sessionID string // empty for all
	types             map[string]bool
	appended          chan struct{}
}

// eventKey has the fields of an event that followers filter by.
type eventKey struct{ tenant, sessionID, eventType string }

func (f *follower) wantsAny(logged map[eventKey]bool) bool {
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
