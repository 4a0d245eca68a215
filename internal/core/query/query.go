package core

import (
	"context"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
)

// Sessions reads a page of the sessions that the caller may see, oldest first.
func (c *Core) Sessions(ctx context.Context, caller Caller, cursor string, limit int) (api.SessionPage, error) {
	return store.Read(ctx, c.store, func(v store.View) (api.SessionPage, error) { return v.Sessions(caller.Agent, cursor, limit) })
}

// CheckSession refuses an id that names no session.
func (c *Core) CheckSession(ctx context.Context, id string) error {
	_, err := store.Read(ctx, c.store, func(v store.View) (session.Session, error) { return v.Session(id) })
	return err
}

// Snapshot reads a session as of one place in the log.
func (c *Core) Snapshot(ctx context.Context, id string) (api.Snapshot, error) {
	return store.Read(ctx, c.store, func(v store.View) (api.Snapshot, error) {
		s, err := v.Session(id)
		if err != nil {
			return api.Snapshot{}, err
		}
		snapshot := api.Snapshot{Session: s.Session}
		snapshot.Escalations, snapshot.EscalationsOmitted, err = v.LatestEscalations(id)
		if err != nil {
			return snapshot, err
		}
		snapshot.Messages, snapshot.MessagesOmitted, err = v.LatestMessages(id)
		if err != nil {
			return snapshot, err
		}
		snapshot.Cursor, err = v.Cursor()
		return snapshot, err
	})
}

// ReadEvents reads a page of the log. A removed session's events stay readable.
func (c *Core) ReadEvents(ctx context.Context, query api.EventQuery) (api.EventPage, error) {
	return store.Read(ctx, c.store, func(v store.View) (api.EventPage, error) {
		if query.SessionID != "" {
			if known, err := v.HasHadSession(query.SessionID); err != nil {
				return api.EventPage{}, err
			} else if !known {
				return api.EventPage{}, store.UnknownSession(query.SessionID)
			}
		}
		return v.Events(query)
	})
}

// Search reads a page of the titles, messages and tool calls that have every word of a text.
func (c *Core) Search(ctx context.Context, query api.SearchQuery) (api.HitPage, error) {
	return store.Read(ctx, c.store, func(v store.View) (api.HitPage, error) { return v.Search(query) })
}

// Follow returns a channel that has a value after each commit of an event that the
// query may match. Call it before reading the log, and call stop when done.
func (c *Core) Follow(ctx context.Context, query api.EventQuery) (appended <-chan struct{}, stop func()) {
	return c.store.Follow(ctx, query)
}
