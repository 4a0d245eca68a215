package core

import (
	"context"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/store"
)

const landingIDLength = 8

// Land queues a session's work to land. An event tells how it went.
func (c *Core) Land(ctx context.Context, caller Caller, id string, request api.NewLanding) (api.Landing, error) {
	got, err := once(ctx, c, caller, []any{id, []any{"land", request}}, func(tx *store.Tx) (receipt, error) {
		applied, err := queueLanding(tx, caller.Actor, id, request)
		return receipt{Session: applied.Session.Session, TaskID: applied.TaskID}, err
	})
	if err != nil {
		return api.Landing{}, err
	}
	return *got.Session.Landing, nil
}

// Status reads the state of a session's work: git's from its worker, and the
// rest from the log, so that it never waits for bd.
func (c *Core) Status(ctx context.Context, id string) (api.WorkStatus, error) {
	status, err := c.Relay.Status(ctx, id)
	if err != nil {
		return status, err
	}
	return store.Read(ctx, c.store, func(v store.View) (api.WorkStatus, error) {
		s, err := v.Session(id)
		if err != nil {
			return status, err
		}
		status.Assignment, status.Conflicts = s.Assignment, s.Conflicts
		status.Beads, err = v.BeadTouches(id)
		return status, err
	})
}
