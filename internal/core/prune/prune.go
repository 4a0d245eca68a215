// Package prune removes the sessions that ended long ago, and deletes their
// events from the log. It runs in the core. Start reading at Pruner.Prune.
package prune

import (
	"context"
	"errors"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/auth"
	"github.com/andon/andon/internal/core/backlog"
	"github.com/andon/andon/internal/core/idempotent"
	"github.com/andon/andon/internal/core/store"
)

// RemoveFunc removes an ended session and its worktree.
type RemoveFunc func(ctx context.Context, caller auth.Caller, sessionID string, options api.RemoveOptions) (api.Removal, error)

// Pruner prunes the sessions of one store.
type Pruner struct {
	db     *store.Store
	remove RemoveFunc
}

// New returns a Pruner that removes each session by calling remove.
func New(db *store.Store, remove RemoveFunc) *Pruner { return &Pruner{db: db, remove: remove} }

// Prune removes the sessions that ended long enough ago, and then deletes their
// history. A session whose removal is refused is kept, together with its history.
func (p *Pruner) Prune(ctx context.Context, caller auth.Caller, request api.Prune) (api.PruneReport, error) {
	key := caller.Request("prune", request)
	report, isRepeat, err := idempotent.Lookup[api.PruneReport](ctx, p.db, key)
	if isRepeat || err != nil {
		return report, err
	}
	report.Sessions, err = p.removeOld(ctx, caller.WithoutKey(), request)
	if err != nil {
		return report, err
	}
	// History is deleted in a second loop, because a race needs the
	// history of all its entrants until the last of them has been removed.
	for i, pruned := range report.Sessions {
		if pruned.Kept != nil || request.DryRun {
			continue
		}
		eraseErr := p.db.Erase(ctx, pruned.SessionID)
		if err := p.keepIfRefused(&report.Sessions[i], eraseErr); err != nil {
			return report, err
		}
	}
	return idempotent.Update(ctx, p.db, key, func(*store.Tx) (api.PruneReport, error) { return report, nil })
}

// removeOld removes each session that is old enough, and returns one entry for each.
func (p *Pruner) removeOld(ctx context.Context, caller auth.Caller, request api.Prune) ([]api.Pruned, error) {
	cutoff := time.Now().Add(-time.Duration(request.OlderThan) * time.Second)
	ids, err := store.Read(ctx, p.db, func(v store.View) ([]string, error) { return v.Events().EndedBefore(cutoff) })
	if err != nil {
		return nil, err
	}
	entries := []api.Pruned{}
	for _, id := range ids {
		pruned := api.Pruned{SessionID: id}
		isDue, err := store.Read(ctx, p.db, func(v store.View) (bool, error) { return inspect(v, &pruned, cutoff) })
		if err == nil && !isDue {
			continue
		}
		if err == nil && !pruned.Removed && !request.DryRun {
			pruned.Removal, err = p.remove(ctx, caller, id, api.RemoveOptions{})
			pruned.Removed = err == nil
		}
		if err := p.keepIfRefused(&pruned, err); err != nil {
			return nil, err
		}
		entries = append(entries, pruned)
	}
	return entries, nil
}

// inspect fills in what pruning a session would delete. isDue is false if the session has run again after the cutoff.
func inspect(v store.View, pruned *api.Pruned, cutoff time.Time) (isDue bool, _ error) {
	s, err := v.Sessions().Get(pruned.SessionID)
	pruned.Title = s.Title
	pruned.Removed = api.HasCode(err, api.CodeUnknownSession)
	switch {
	case pruned.Removed:
	case err != nil || s.EndedAt == nil || !s.EndedAt.Before(cutoff):
		return false, err
	case s.Bead != "" && s.Worktree != nil && backlog.HasUnlandedWork(s):
		return true, api.Conflict(api.CodeNotMerged, "its work on %s has not landed", s.Bead)
	}
	pruned.Events, err = v.Events().HistorySize(pruned.SessionID)
	return true, err
}

// keepIfRefused records in pruned an error that concerns only that session.
// It returns any other error, because the remaining sessions would fail in the same way.
func (p *Pruner) keepIfRefused(pruned *api.Pruned, err error) error {
	if problem, isRefusal := errors.AsType[*api.Problem](err); isRefusal && p.db.Leads() == nil {
		pruned.Kept = problem
		pruned.Events = 0
		return nil
	}
	return err
}
