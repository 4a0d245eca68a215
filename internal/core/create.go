package core

import (
	"cmp"
	"context"
	"errors"
	"net/http"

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

// create is once for a change that adds sessions. One with an env gets its id first, and that is saved under it.
func create[T any](ctx context.Context, c *Core, caller Caller, what []any, requests []api.NewSession, add func(tx *store.Tx, ids []string) (T, error)) (answer T, err error) {
	ids, added := make([]string, len(requests)), false
	for i, request := range requests {
		if len(request.Env) == 0 && len(request.CallerEnv) == 0 {
			continue
		}
		ids[i], err = store.Read(ctx, c.store, unusedSessionID)
		if err != nil {
			return answer, err
		}
		defer func() {
			// After a 503 the session may have been made, and then needs its env.
			if !added || err != nil && api.AsProblem(err).Status != http.StatusServiceUnavailable {
				err = errors.Join(err, c.removeEnvs(ids[i]))
			}
		}()
		if err := c.envs.save(ids[i], request.Env); err != nil {
			return answer, err
		}
		if err := callerEnvsIn(c.options.DataDir).save(ids[i], request.CallerEnv); err != nil {
			return answer, err
		}
	}
	return once(ctx, c, caller, what, func(tx *store.Tx) (none T, err error) {
		for i := range ids {
			if ids[i] == "" {
				ids[i], err = unusedSessionID(tx.View)
				if err != nil {
					return none, err
				}
			}
		}
		added = true
		return add(tx, ids)
	})
}

func (c *Core) addSession(tx *store.Tx, caller Caller, id string, request api.NewSession, origin session.Origin) (api.Session, error) {
	change, err := c.decideCreate(tx.View, caller, request, origin)
	if err != nil {
		return api.Session{}, err
	}
	applied, err := tx.Apply(session.Session{Session: api.Session{ID: id, Tenant: caller.Tenant}}, caller.Actor, change)
	if err == nil {
		err = checkBeadFree(tx.View, applied.Session)
	}
	if err == nil {
		applied.Session, err = c.queue(tx, applied.Session, change.Tasks)
	}
	return applied.Session.Session, err
}

// DefaultAgent is the agent that clients choose for a prompt that names none. It is empty if the config has none.
func (c *Core) DefaultAgent() string {
	if c.options.DefaultAgent == nil {
		return ""
	}
	return c.options.DefaultAgent()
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
			return session.Change{}, api.Conflict(api.CodeTooManySessions, "this session has started %d that still run", children).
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

func unusedSessionID(v store.View) (string, error) {
	for {
		id := newID(sessionIDLength)
		if used, err := v.IsSessionIDTaken(id); !used {
			return id, err
		}
	}
}
