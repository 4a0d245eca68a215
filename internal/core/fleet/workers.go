package core

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
)

// Workers lists the workers of ctx's tenant, by name.
func (c *Core) Workers(ctx context.Context) api.WorkerList {
	list := api.WorkerList{Workers: []api.Worker{}}
	for _, m := range c.fleet.all(store.TenantOf(ctx)) {
		if s := c.fleet.standingOf(m); s.Epoch > 0 {
			list.Workers = append(list.Workers, s.public())
		}
	}
	slices.SortStableFunc(list.Workers, func(a, b api.Worker) int { return strings.Compare(a.Name+" "+a.ID, b.Name+" "+b.ID) })
	return list
}

func (s *standing) public() api.Worker {
	return api.Worker{WorkerInfo: s.Info, Online: s.online(), Draining: s.Draining, Sessions: s.load}
}

// Drain stops a worker from taking new sessions, or lets it again. That lasts through its restarts.
func (c *Core) Drain(ctx context.Context, caller Caller, id string, drain api.Drain) (api.Worker, error) {
	m, err := c.holdWorker(ctx, id)
	if err != nil {
		return api.Worker{}, err
	}
	defer m.changing.Unlock()
	defer c.fleet.nudge()
	was := c.fleet.standingOf(m).Draining
	worker, err := once(ctx, c, caller, []any{"drain", id, drain}, func(tx *store.Tx) (api.Worker, error) {
		// The placer looks in its own transaction, so none that follows this one misses it.
		now := c.fleet.change(m, func(s *standing) { s.Draining = drain.Draining })
		if was != drain.Draining {
			if _, err := tx.Append("", caller.Actor, api.WorkerDrained{Worker: id, Drain: drain}); err != nil {
				return api.Worker{}, err
			}
		}
		return now.public(), tx.SaveWorker(now.Worker)
	})
	if err != nil {
		c.fleet.change(m, func(s *standing) { s.Draining = was })
	}
	return worker, err
}

// Forget takes a worker that has gone silent off the list. By force its sessions
// are removed with it. Their events stay, and nothing on its machine is touched.
func (c *Core) Forget(ctx context.Context, caller Caller, id string, force bool) (api.WorkerForgotten, error) {
	what := []any{"forget", id, force}
	if forgotten, used, err := recall[api.WorkerForgotten](ctx, c, caller, what); used || err != nil {
		return forgotten, err
	}
	m, err := c.holdWorker(ctx, id)
	if err != nil {
		return api.WorkerForgotten{}, err
	}
	defer m.changing.Unlock()
	var sessions []session.Session
	forgotten, err := once(ctx, c, caller, what, func(tx *store.Tx) (forgotten api.WorkerForgotten, err error) {
		if !c.fleet.standingOf(m).Silent {
			return forgotten, api.Conflict(api.CodeWorkerOnline, "worker %s has been heard from lately", id).WithHint("end it, and try again in %s", api.Lease)
		}
		sessions, err = tx.SessionsOf(id)
		if err != nil {
			return forgotten, err
		}
		if len(sessions) > 0 && !force {
			return forgotten, api.Conflict(api.CodeWorkerHasSessions, "worker %s still has sessions: %d", id, len(sessions)).
				WithHint("if it is gone for good, forget it with --force, which removes them")
		}
		for _, s := range sessions {
			if _, err := tx.Apply(s, caller.Actor, s.Abandon()); err != nil {
				return forgotten, err
			}
		}
		forgotten = api.WorkerForgotten{Worker: id, Sessions: len(sessions)}
		_, err = tx.Append("", caller.Actor, forgotten)
		return forgotten, errors.Join(err, tx.RemoveWorker(id))
	})
	if err != nil {
		return forgotten, err
	}
	c.fleet.remove(m)
	for _, s := range sessions {
		err = errors.Join(err, c.removeEnvs(s.ID))
	}
	return forgotten, err
}

// holdWorker finds one of the tenant's workers, and takes its lock.
func (c *Core) holdWorker(ctx context.Context, id string) (*member, error) {
	if m := c.fleet.find(id); m != nil && m.tenant == tenantOf(ctx) && c.fleet.hold(m) {
		return m, nil
	}
	return nil, api.NotFound(api.CodeUnknownWorker, "there is no worker %.60q", id).WithHint("andon workers lists them")
}
