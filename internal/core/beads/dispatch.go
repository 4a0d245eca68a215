package beads

import (
	"cmp"
	"context"
	"slices"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/auth"
	"github.com/andon/andon/internal/core/backlog"
	"github.com/andon/andon/internal/core/idempotent"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
)

// A dispatch is a repo's settings for starting its ready beads automatically. The core only
// stores the settings and plans what comes next. The dispatch plugin carries that plan out.

// Dispatches returns the dispatch of every repo that has one. Only an enabled dispatch lists its next beads.
func (s *Service) Dispatches(ctx context.Context) (api.DispatchList, error) {
	all, err := store.Read(ctx, s.db, func(v store.View) ([]api.Dispatch, error) { return v.Beads().Dispatches() })
	list := api.DispatchList{Dispatches: []api.DispatchPlan{}}
	for _, dispatch := range all {
		needsBacklog := dispatch.Enabled || s.needsBacklogWhileOff(ctx, dispatch)
		plan, planErr := s.plan(ctx, dispatch, needsBacklog)
		if !dispatch.Enabled {
			plan.Next = []api.Bead{}
		}
		if planErr != nil {
			plan.Problem = planErr.Error()
		}
		list.Dispatches = append(list.Dispatches, plan)
	}
	return list, err
}

// needsBacklogWhileOff reports whether the backlog must be read for a dispatch that
// is turned off. That is the case if one of its sessions seems to have finished
// with no changes, because only bd knows whether that session's bead is closed.
func (s *Service) needsBacklogWhileOff(ctx context.Context, dispatch api.Dispatch) bool {
	sessions, _ := s.sessionsWithBeads(ctx, dispatch.Repo) // plan reads them too, and reports any error.
	mayBeDone := func(s session.Session) bool { return s.Dispatched && backlog.MayBeUnchanged(s) }
	return !dispatch.Paused && slices.ContainsFunc(sessions, mayBeDone)
}

// plan returns what a dispatch does next. If the backlog is not needed or can't be read, the plan still
// counts the sessions in progress, because the dispatch must finish those sessions even when bd does not
// work.
func (s *Service) plan(ctx context.Context, dispatch api.Dispatch, needsBacklog bool) (api.DispatchPlan, error) {
	var backlogErr error
	if needsBacklog {
		staged, work, err := s.readBacklog(ctx, dispatch.Repo)
		if err == nil {
			return backlog.Plan(dispatch, staged, work), nil
		}
		backlogErr = err
	}
	sessions, err := s.sessionsWithBeads(ctx, dispatch.Repo)
	return backlog.Plan(dispatch, nil, backlog.Work{Sessions: sessions}), cmp.Or(backlogErr, err)
}

// SetDispatch replaces a repo's dispatch. A dry run only returns what the new one would start.
func (s *Service) SetDispatch(ctx context.Context, caller auth.Caller, requested api.Dispatch, dryRun bool) (api.DispatchPlan, error) {
	dispatch, err := s.completeDispatch(ctx, requested, dryRun)
	if err != nil {
		return api.DispatchPlan{}, err
	}
	// Pausing a dispatch or turning it off must succeed even when bd is broken.
	needsBacklog := dryRun || dispatch.Enabled && !dispatch.Paused
	plan, err := s.plan(ctx, dispatch, needsBacklog)
	if err != nil || dryRun {
		return plan, err
	}
	return idempotent.Update(ctx, s.db, caller.Request("dispatch", requested), func(tx *store.Tx) (api.DispatchPlan, error) {
		var noSession session.Session
		_, err := tx.Apply(noSession, caller.Actor, noSession.Record(api.DispatchConfigured{Dispatch: dispatch}))
		return plan, err
	})
}

// completeDispatch fills in the defaults, and refuses settings that could not work.
func (s *Service) completeDispatch(ctx context.Context, d api.Dispatch, dryRun bool) (api.Dispatch, error) {
	info, err := s.repos.Describe(ctx, d.Repo)
	if err != nil {
		if d.Enabled || dryRun || api.HasCode(err, api.CodeBadRepo) {
			return d, err
		}
		info.Root = s.repos.Resolve(d.Repo) // The dispatch of a repo that is gone can still be turned off.
	}
	all, err := store.Read(ctx, s.db, func(v store.View) ([]api.Dispatch, error) { return v.Beads().Dispatches() })
	if err != nil {
		return d, err
	}
	var previous api.Dispatch
	for _, saved := range all {
		if saved.Repo == info.Root {
			previous = saved
		}
	}
	if d.Base == "" {
		d.Base, d.BaseFromCheckout = defaultBase(d, previous, info.Branch)
	}
	d.Repo = info.Root
	d.Agent = cmp.Or(d.Agent, previous.Agent)
	d.Max = cmp.Or(d.Max, api.DefaultDispatchMax)

	agent := s.fleet.Agent(cmp.Or(store.TenantOf(ctx), api.DefaultTenant), d.Agent)
	switch {
	case d.Land && !info.HasCheck && (d.Enabled || dryRun):
		return d, api.Invalid(api.CodeNoCheck, "landing without review needs a check, and %s has none", d.Repo).
			WithHint(`give its [[repos]] entry in the config one, such as check = "make test"`)
	case !d.Enabled:
		return d, nil
	case d.Base == "":
		return d, api.Invalid(api.CodeNoBase, "no branch is checked out in %s", d.Repo).WithHint("name the base")
	case agent == nil || !agent.Installed || agent.Name == api.DefaultAgent:
		return d, api.Invalid(api.CodeUnknownAgent, "dispatch needs an installed agent, and %q is not one", d.Agent).WithHint("andon doctor lists them")
	}
	return d, d.Check(agent.Name, agent.Capabilities)
}

// defaultBase chooses the base for a request that names none. A base that was named earlier
// is kept. Otherwise the base is the checked-out branch, and it does not change while the dispatch is on.
func defaultBase(requested, previous api.Dispatch, checkedOut string) (base string, fromCheckout bool) {
	wasNamed := previous.Base != "" && !previous.BaseFromCheckout
	switch {
	case wasNamed && !requested.BaseFromCheckout:
		return previous.Base, false
	case previous.Enabled && !wasNamed:
		return previous.Base, true
	}
	return checkedOut, true
}
