package core

import (
	"cmp"
	"context"
	"errors"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
)

const (
	sessionIDLength = 8
	messageIDLength = 16
)

// maxLiveChildren keeps an agent that loops from filling the machine.
const maxLiveChildren = 10

// CreateSession queues a new session. A worker starts it.
func (c *Core) CreateSession(ctx context.Context, caller Caller, request api.NewSession) (api.Session, error) {
	return create(ctx, c, caller, []any{"create", request}, []api.NewSession{request}, func(tx *store.Tx, ids []string) (api.Session, error) {
		return c.addSession(tx, caller, ids[0], request, session.Origin{})
	})
}

// create is once for a change that adds sessions. Each gets an id first, under which its env is saved.
func create[T any](ctx context.Context, c *Core, caller Caller, what []any, requests []api.NewSession, add func(tx *store.Tx, ids []string) (T, error)) (answer T, err error) {
	var ids []string
	added := false
	defer func() {
		if err != nil || !added {
			for _, id := range ids {
				err = errors.Join(err, c.envs.remove(id))
			}
		}
	}()
	for _, request := range requests {
		id, err := c.unusedSessionID(ctx)
		if err != nil {
			return answer, err
		}
		ids = append(ids, id)
		if err := c.envs.save(id, request.Env); err != nil {
			return answer, err
		}
	}
	return once(ctx, c, caller, what, func(tx *store.Tx) (T, error) {
		added = true
		return add(tx, ids)
	})
}

func (c *Core) addSession(tx *store.Tx, caller Caller, id string, request api.NewSession, origin session.Origin) (api.Session, error) {
	change, err := c.decideCreate(tx.View, caller, request, origin)
	if err != nil {
		return api.Session{}, err
	}
	applied, err := tx.Apply(session.Session{Session: api.Session{ID: id}}, caller.Actor, change)
	if err == nil {
		err = checkBeadFree(tx.View, applied.Session)
	}
	if err == nil {
		applied.Session, err = c.queue(tx, applied.Session, change.Tasks)
	}
	return applied.Session.Session, err
}

// agentOf is nil for a plain command, and for an agent that no worker has told of.
func (c *Core) agentOf(caller Caller, request api.NewSession) *api.AgentInfo {
	if len(request.Command) > 0 {
		return nil
	}
	return c.fleet.agent(cmp.Or(caller.Tenant, api.DefaultTenant), cmp.Or(request.Agent, api.DefaultAgent))
}

func (c *Core) decideCreate(v store.View, caller Caller, request api.NewSession, origin session.Origin) (session.Change, error) {
	origin.PromptID, origin.Agent = newID(messageIDLength), c.agentOf(caller, request)
	if caller.Agent != "" {
		parent, err := v.Session(caller.Agent)
		if err != nil {
			return session.Change{}, err
		}
		if children, err := v.LiveChildren(parent.ID); err != nil {
			return session.Change{}, err
		} else if children >= maxLiveChildren {
			return session.Change{}, api.Conflict("too_many_sessions", "this session has started %d that still run", children).
				WithHint("stop one first")
		}
		origin.Parent, request.Runtime = &parent, cmp.Or(request.Runtime, parent.Runtime)
		request.Image, request.Labels, request.Offline = cmp.Or(request.Image, parent.Image), parent.Labels, request.Offline || parent.Spec.Offline
		if request.Repo == "" || parent.Worktree != nil && request.Repo == parent.Worktree.Path {
			request.Repo = parent.Repo
		}
	}
	request.Repo = c.placeRepo(request.Repo)
	return session.Create(request, origin)
}

func (c *Core) unusedSessionID(ctx context.Context) (string, error) {
	return store.Read(ctx, c.store, func(v store.View) (string, error) {
		for {
			id := newID(sessionIDLength)
			if used, err := v.IsSessionIDTaken(id); !used {
				return id, err
			}
		}
	})
}
