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
	id, err := c.unusedSessionID(ctx)
	if err != nil {
		return api.Session{}, err
	}
	if err := c.envs.save(id, request.Env); err != nil {
		return api.Session{}, err
	}
	created, err := once(ctx, c, caller, []any{"create", request}, func(tx *store.Tx) (api.Session, error) {
		change, err := c.decideCreate(tx.View, caller, request)
		if err != nil {
			return api.Session{}, err
		}
		applied, err := tx.Apply(session.Session{Session: api.Session{ID: id}}, caller.Actor, change)
		if err == nil {
			err = cmp.Or(c.checkOffered(tx.View, applied.Session), checkBeadFree(tx.View, applied.Session))
		}
		return applied.Session.Session, err
	})
	if err != nil || created.ID != id {
		err = errors.Join(err, c.envs.remove(id))
	}
	return created, err
}

func (c *Core) decideCreate(v store.View, caller Caller, request api.NewSession) (session.Change, error) {
	origin := session.Origin{PromptID: newID(messageIDLength)}
	if len(request.Command) == 0 {
		origin.Agent = c.fleet.agent(cmp.Or(caller.Tenant, api.DefaultTenant), cmp.Or(request.Agent, api.DefaultAgent))
	}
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
			if used, err := v.HasHadSession(id); !used {
				return id, err
			}
		}
	})
}
