package core

import (
	"cmp"
	"context"
	"slices"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/backlog"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
)

// The core keeps each repo's dispatch and says what follows from it. A plugin acts on that.

// Dispatches reads the dispatch of every repo that has one. Only for those that
// are enabled does it say what comes next.
func (c *Core) Dispatches(ctx context.Context) (api.DispatchList, error) {
	all, err := store.Read(ctx, c.store, store.View.Dispatches)
	list := api.DispatchList{Dispatches: []api.DispatchPlan{}}
	for _, dispatch := range all {
		plan, planErr := c.plan(ctx, dispatch, dispatch.Enabled || drainNeedsBacklog(ctx, c.store, dispatch))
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

// drainNeedsBacklog reports whether a dispatch that is off has a session that only bd can show to be done.
func drainNeedsBacklog(ctx context.Context, from *store.Store, dispatch api.Dispatch) bool {
	sessions, _ := store.Read(ctx, from, func(v store.View) ([]session.Session, error) { return v.BeadSessions(dispatch.Repo) }) // The plan reports it.
	return !dispatch.Paused && slices.ContainsFunc(sessions, func(s session.Session) bool { return s.Dispatched && backlog.MayBeUnchanged(s) })
}

func (c *Core) plan(ctx context.Context, dispatch api.Dispatch, withBacklog bool) (api.DispatchPlan, error) {
	var unreadable error
	if withBacklog {
		staged, work, err := c.backlog(ctx, dispatch.Repo)
		if err == nil {
			return backlog.Plan(dispatch, staged, work), nil
		}
		unreadable = err
	}
	// What is in progress is known without bd, and must still be seen through.
	sessions, err := store.Read(ctx, c.store, func(v store.View) ([]session.Session, error) { return v.BeadSessions(dispatch.Repo) })
	return backlog.Plan(dispatch, nil, backlog.Work{Sessions: sessions}), cmp.Or(unreadable, err)
}

// SetDispatch replaces a repo's dispatch or, in a dry run, only says what that would start.
func (c *Core) SetDispatch(ctx context.Context, caller Caller, asked api.Dispatch, dryRun bool) (api.DispatchPlan, error) {
	dispatch, err := c.completeDispatch(ctx, asked, dryRun)
	if err != nil {
		return api.DispatchPlan{}, err
	}
	// Turning dispatch off must work when bd does not.
	plan, err := c.plan(ctx, dispatch, dryRun || dispatch.Enabled && !dispatch.Paused)
	if err != nil || dryRun {
		return plan, err
	}
	return once(ctx, c, caller, []any{"dispatch", asked}, func(tx *store.Tx) (api.DispatchPlan, error) {
		_, err := tx.Apply(session.Session{}, caller.Actor, session.Session{}.Record(api.DispatchConfigured{Dispatch: dispatch}))
		return plan, err
	})
}

// completeDispatch fills in the defaults, and refuses what could not work.
func (c *Core) completeDispatch(ctx context.Context, d api.Dispatch, dryRun bool) (api.Dispatch, error) {
	info, err := c.Repo(ctx, d.Repo)
	if err != nil {
		if d.Enabled || dryRun || api.HasCode(err, api.CodeBadRepo) {
			return d, err
		}
		info.Root = c.placeRepo(d.Repo) // A repo that has gone can still be turned off.
	}
	all, err := store.Read(ctx, c.store, store.View.Dispatches)
	var earlier api.Dispatch
	for _, saved := range all {
		if saved.Repo == info.Root {
			earlier = saved
		}
	}
	if d.Base == "" {
		d.Base, d.BaseFromCheckout = defaultBase(d, earlier, info.Branch)
	}
	d.Repo, d.Agent, d.Max = info.Root, cmp.Or(d.Agent, earlier.Agent), cmp.Or(d.Max, api.DefaultDispatchMax)
	agent := c.fleet.agent(tenantOf(ctx), d.Agent)
	switch {
	case err != nil:
		return d, err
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

// defaultBase chooses the base for a request that names none. A base that was named
// stays. Otherwise it is the checked-out branch, which is fixed while dispatch is on.
func defaultBase(asked, earlier api.Dispatch, checkedOut string) (base string, fromCheckout bool) {
	wasNamed := earlier.Base != "" && !earlier.BaseFromCheckout
	switch {
	case wasNamed && !asked.BaseFromCheckout:
		return earlier.Base, false
	case earlier.Enabled && !wasNamed:
		return earlier.Base, true
	}
	return checkedOut, true
}
