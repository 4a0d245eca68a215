// Package query answers the core's read-only requests from the store alone, with
// no call to a worker. A request sees only the tenant of its context.
package query

import (
	"context"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/auth"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
)

// Reader reads sessions, events and what is derived from them.
type Reader struct{ db *store.Store }

// New returns a Reader of a store.
func New(db *store.Store) *Reader { return &Reader{db: db} }

// Sessions returns a page of the sessions that the caller may see, oldest first.
func (r *Reader) Sessions(ctx context.Context, caller auth.Caller, cursor string, limit int) (api.SessionPage, error) {
	return store.Read(ctx, r.db, func(v store.View) (api.SessionPage, error) { return v.Sessions().Page(caller.Agent, cursor, limit) })
}

// Session returns the full state of a session.
func (r *Reader) Session(ctx context.Context, id string) (session.Session, error) {
	return store.Read(ctx, r.db, func(v store.View) (session.Session, error) { return v.Sessions().Get(id) })
}

// CheckSession returns an error if there is no session with the id.
func (r *Reader) CheckSession(ctx context.Context, id string) error {
	_, err := r.Session(ctx, id)
	return err
}

// Snapshot returns a session with its latest messages and escalations, and the cursor at which they were read.
func (r *Reader) Snapshot(ctx context.Context, id string) (api.Snapshot, error) {
	return store.Read(ctx, r.db, func(v store.View) (api.Snapshot, error) {
		s, err := v.Sessions().Get(id)
		if err != nil {
			return api.Snapshot{}, err
		}
		snapshot := api.Snapshot{Session: s.Session}
		snapshot.Escalations, snapshot.EscalationsOmitted, err = v.Escalations().Latest(id)
		if err != nil {
			return snapshot, err
		}
		snapshot.Messages, snapshot.MessagesOmitted, err = v.Sessions().LatestMessages(id)
		if err != nil {
			return snapshot, err
		}
		snapshot.Cursor, err = v.Cursor()
		return snapshot, err
	})
}

// Events returns a page of the log. The events of a removed session can still be read.
func (r *Reader) Events(ctx context.Context, query api.EventQuery) (api.EventPage, error) {
	return store.Read(ctx, r.db, func(v store.View) (api.EventPage, error) {
		if query.SessionID != "" {
			known, err := v.Sessions().EverExisted(query.SessionID)
			if err != nil {
				return api.EventPage{}, err
			}
			if !known {
				return api.EventPage{}, store.UnknownSession(query.SessionID)
			}
		}
		return v.Events().Page(query)
	})
}

// Follow returns a channel that gets a value after each commit of an event that may
// match the query. Call it before reading the log, and call stop when done.
func (r *Reader) Follow(ctx context.Context, query api.EventQuery) (appended <-chan struct{}, stop func()) {
	return r.db.Follow(ctx, query)
}

// Search returns a page of the titles, messages and tool calls that contain every word of the query.
func (r *Reader) Search(ctx context.Context, query api.SearchQuery) (api.HitPage, error) {
	return store.Read(ctx, r.db, func(v store.View) (api.HitPage, error) { return v.Events().Search(query) })
}

// Escalations returns a page of the escalations of all sessions. An empty state matches every state.
func (r *Reader) Escalations(ctx context.Context, state api.EscalationState, cursor string, limit int) (api.EscalationPage, error) {
	return store.Read(ctx, r.db, func(v store.View) (api.EscalationPage, error) { return v.Escalations().Page(state, cursor, limit) })
}

// Rules returns the approval rules that are in force.
func (r *Reader) Rules(ctx context.Context) (api.RuleList, error) {
	rules, err := store.Read(ctx, r.db, func(v store.View) ([]api.Rule, error) { return v.Escalations().Rules() })
	return api.RuleList{Rules: rules}, err
}

// Usage returns the total usage of removed sessions, which the list of sessions does not show.
func (r *Reader) Usage(ctx context.Context) (api.UsageReport, error) {
	removed, err := store.Read(ctx, r.db, func(v store.View) (api.UsageTotal, error) { return v.Sessions().RemovedUsage() })
	return api.UsageReport{Removed: removed}, err
}

// Counts returns the counts that the metrics show.
func (r *Reader) Counts(ctx context.Context) (store.Counts, error) {
	return store.Read(ctx, r.db, store.View.Counts)
}
