package core

import (
	"context"
	"errors"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
)

// Prune removes the sessions that ended long enough ago, as Remove does, and
// then deletes their history. One whose removal is refused stays whole.
func (c *Core) Prune(ctx context.Context, caller Caller, request api.Prune) (api.PruneReport, error) {
	report, what := api.PruneReport{Sessions: []api.Pruned{}}, []any{"prune", request}
	nonce, err := caller.nonceFor(what)
	if err != nil {
		return report, err
	}
	if used, err := store.Read(ctx, c.store, func(v store.View) (bool, error) { return v.Recall(nonce, &report) }); used || err != nil {
		return report, err
	}
	before := time.Now().Add(-time.Duration(request.OlderThan) * time.Second)
	ids, err := store.Read(ctx, c.store, func(v store.View) ([]string, error) { return v.EndedBefore(before) })
	if err != nil {
		return report, err
	}
	for _, id := range ids {
		pruned := api.Pruned{SessionID: id}
		due, err := c.prune(ctx, caller, &pruned, before, request.DryRun)
		if problem, refused := errors.AsType[*api.Problem](err); refused && c.store.Leads() == nil {
			pruned.Kept, pruned.Events = problem, 0
		} else if err != nil {
			return report, err
		}
		if due {
			report.Sessions = append(report.Sessions, pruned)
		}
	}
	return once(ctx, c, caller, what, func(*store.Tx) (api.PruneReport, error) { return report, nil })
}

// prune passes over a session that is not due after all, since it was resumed.
func (c *Core) prune(ctx context.Context, caller Caller, pruned *api.Pruned, before time.Time, dryRun bool) (due bool, _ error) {
	id := pruned.SessionID
	s, err := store.Read(ctx, c.store, func(v store.View) (session.Session, error) { return v.Session(id) })
	removed := api.HasCode(err, store.UnknownSession(id).Code)
	switch {
	case removed:
	case err != nil:
		return true, err
	case s.EndedAt == nil || !s.EndedAt.Before(before):
		return false, nil
	case s.Bead != "" && s.Worktree != nil && s.HasUnlandedWork():
		pruned.Title = s.Title
		return true, api.Conflict(api.CodeNotMerged, "its work on %s has not landed", s.Bead)
	}
	pruned.Title = s.Title
	if pruned.Events, err = store.Read(ctx, c.store, func(v store.View) (int, error) { return v.HistorySize(id) }); err != nil || dryRun {
		return true, err
	}
	if !removed {
		caller.Nonce = ""
		if pruned.Removal, err = c.Remove(ctx, caller, id, api.RemoveOptions{}); err != nil {
			return true, err
		}
	}
	return true, c.store.Erase(ctx, id)
}
