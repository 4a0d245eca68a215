package fleet

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/auth"
	"github.com/andon/andon/internal/core/idempotent"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
)

// Workers lists the workers of ctx's tenant, sorted by name.
func (f *Fleet) Workers(ctx context.Context) api.WorkerList {
	list := api.WorkerList{Workers: []api.Worker{}}
	for _, m := range f.registry.list(store.TenantOf(ctx)) {
		if current := f.registry.statusOf(m); current.Epoch > 0 {
			list.Workers = append(list.Workers, current.toAPI())
		}
	}
	slices.SortStableFunc(list.Workers, func(a, b api.Worker) int { return strings.Compare(a.Name+" "+a.ID, b.Name+" "+b.ID) })
	return list
}

func (s *status) toAPI() api.Worker {
	return api.Worker{WorkerInfo: s.Info, Online: s.isOnline(), Draining: s.Draining, Sessions: s.load}
}

// Drain sets whether a worker is kept from taking new sessions. The setting survives the worker's restarts.
func (f *Fleet) Drain(ctx context.Context, caller auth.Caller, id string, drain api.Drain) (api.Worker, error) {
	m, err := f.lockWorker(ctx, id)
	if err != nil {
		return api.Worker{}, err
	}
	defer m.changeMu.Unlock()
	defer f.registry.wakePlacer()
	wasDraining := f.registry.statusOf(m).Draining
	worker, err := idempotent.Update(ctx, f.db, caller.Request("drain", id, drain), func(tx *store.Tx) (api.Worker, error) {
		// The flag is set inside this transaction, and the placer checks the flag inside
		// the placer's transaction. So every placement that commits later sees the flag.
		current := f.registry.update(m, func(s *status) { s.Draining = drain.Draining })
		if wasDraining != drain.Draining {
			if _, err := tx.Append("", caller.Actor, api.WorkerDrained{Worker: id, Drain: drain}); err != nil {
				return api.Worker{}, err
			}
		}
		return current.toAPI(), tx.Workers().Save(current.Worker)
	})
	if err != nil {
		f.registry.update(m, func(s *status) { s.Draining = wasDraining })
	}
	return worker, err
}

// Forget removes a worker that has gone silent. If the worker has sessions, Forget refuses unless force
// is set, and then removes the sessions too. Their events stay in the log, and nothing on the worker's
// machine is touched.
func (f *Fleet) Forget(ctx context.Context, caller auth.Caller, id string, force bool) (api.WorkerForgotten, error) {
	key := caller.Request("forget", id, force)
	if forgotten, isRepeat, err := idempotent.Lookup[api.WorkerForgotten](ctx, f.db, key); isRepeat || err != nil {
		return forgotten, err
	}
	m, err := f.lockWorker(ctx, id)
	if err != nil {
		return api.WorkerForgotten{}, err
	}
	defer m.changeMu.Unlock()
	var sessions []session.Session
	forgotten, err := idempotent.Update(ctx, f.db, key, func(tx *store.Tx) (forgotten api.WorkerForgotten, err error) {
		if !f.registry.statusOf(m).Silent {
			return forgotten, api.Conflict(api.CodeWorkerOnline, "worker %s has been heard from lately", id).WithHint("end it, and try again in %s", api.Lease)
		}
		sessions, err = tx.Sessions().OnWorker(id)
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
		return forgotten, errors.Join(err, tx.Workers().Remove(id))
	})
	if err != nil {
		return forgotten, err
	}
	f.registry.remove(m)
	for _, s := range sessions {
		err = errors.Join(err, f.envs.Remove(s.ID))
	}
	return forgotten, err
}

// lockWorker finds a worker of ctx's tenant, and locks its changeMu.
func (f *Fleet) lockWorker(ctx context.Context, id string) (*member, error) {
	if m := f.registry.find(id); m != nil && m.tenant == tenantOf(ctx) {
		if locked := f.registry.lockMember(m); locked {
			return m, nil
		}
	}
	return nil, api.NotFound(api.CodeUnknownWorker, "there is no worker %.60q", id).WithHint("andon workers lists them")
}
