package core

import (
	"context"
	"errors"
	"time"

	"github.com/andon/andon/api"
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
	report.Sessions, err = c.removeOld(ctx, caller, request)
	if err != nil {
		return report, err
	}
	// Only now, since a race needs its entrants' history until the last of them is removed.
	for i, pruned := range report.Sessions {
		if pruned.Kept == nil && !request.DryRun {
			if err := c.keepIfRefused(&report.Sessions[i], c.store.Erase(ctx, pruned.SessionID)); err != nil {
				return report, err
			}
		}
	}
	return once(ctx, c, caller, what, func(*store.Tx) (api.PruneReport, error) { return report, nil })
}

func (c *Core) removeOld(ctx context.Context, caller Caller, request api.Prune) ([]api.Pruned, error) {
	caller.Nonce = ""
	old, before := []api.Pruned{}, time.Now().Add(-time.Duration(request.OlderThan)*time.Second)
	ids, err := store.Read(ctx, c.store, func(v store.View) ([]string, error) { return v.EndedBefore(before) })
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		pruned := api.Pruned{SessionID: id}
		due, err := store.Read(ctx, c.store, func(v store.View) (bool, error) { return sizeUp(v, &pruned, before) })
		if err == nil && !due {
			continue
		}
		if err == nil && !pruned.Removed && !request.DryRun {
			pruned.Removal, err = c.Remove(ctx, caller, id, api.RemoveOptions{})
			pruned.Removed = err == nil
		}
		if err := c.keepIfRefused(&pruned, err); err != nil {
			return nil, err
		}
		old = append(old, pruned)
	}
	return old, nil
}

// sizeUp says what pruning a session would delete. One that has been resumed is not due.
func sizeUp(v store.View, pruned *api.Pruned, before time.Time) (due bool, _ error) {
	s, err := v.Session(pruned.SessionID)
	pruned.Title, pruned.Removed = s.Title, api.HasCode(err, api.CodeUnknownSession)
	switch {
	case pruned.Removed:
	case err != nil || s.EndedAt == nil || !s.EndedAt.Before(before):
		return false, err
	case s.Bead != "" && s.Worktree != nil && s.HasUnlandedWork():
		return true, api.Conflict(api.CodeNotMerged, "its work on %s has not landed", s.Bead)
	}
	pruned.Events, err = v.HistorySize(pruned.SessionID)
	return true, err
}

// keepIfRefused notes one session's refusal, and passes on any failure that would meet them all.
func (c *Core) keepIfRefused(pruned *api.Pruned, err error) error {
	if problem, refused := errors.AsType[*api.Problem](err); refused && c.store.Leads() == nil {
		pruned.Kept, pruned.Events = problem, 0
		return nil
	}
	return err
}
