package core

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/auth"
	"github.com/andon/andon/internal/core/fleet"
	"github.com/andon/andon/internal/core/idempotent"
	"github.com/andon/andon/internal/core/randomid"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/sessionenv"
	"github.com/andon/andon/internal/core/store"
	"github.com/andon/andon/internal/core/transition"
)

const sessionIDLength = 8

// maxLiveChildren limits the sessions that one agent has running, so that an agent in a loop can't fill the machine.
const maxLiveChildren = 10

// CreateSession queues a new session, for a worker to start.
func (c *Core) CreateSession(ctx context.Context, caller auth.Caller, request api.NewSession) (api.Session, error) {
	key := caller.Request("create", request)
	return createSessions(ctx, c.creator, key, []api.NewSession{request}, func(tx *store.Tx, ids []string) (api.Session, error) {
		return c.creator.add(tx, caller, ids[0], request, session.CreateOptions{})
	})
}

// creator has the steps that ordinary sessions, forks and races share when they are created.
type creator struct {
	db    *store.Store
	envs  *sessionenv.Store
	fleet *fleet.Fleet
	repos *fleet.Repos

	builtinAgents []session.BuiltinAgent
}

// createSessions calls add in a transaction, once for the idempotency key, with a new id for each request.
//
// A session's env is saved before the transaction, so that no worker can get the session
// without its env. If no session is created after all, the env is deleted again.
func createSessions[T any](
	ctx context.Context, c *creator, key idempotent.Request, requests []api.NewSession, add func(tx *store.Tx, ids []string) (T, error),
) (answer T, err error) {
	ids := make([]string, len(requests))
	var idsWithEnv []string
	attempted := false
	defer func() {
		// After a 503 the commit may have succeeded, and then the sessions need their envs.
		mayExist := attempted && (err == nil || api.AsProblem(err).Status == http.StatusServiceUnavailable)
		if mayExist {
			return
		}
		for _, id := range idsWithEnv {
			err = errors.Join(err, c.envs.Remove(id))
		}
	}()
	for i, request := range requests {
		if len(request.Env) == 0 && len(request.CallerEnv) == 0 {
			continue
		}
		ids[i], err = store.Read(ctx, c.db, unusedSessionID)
		if err != nil {
			return answer, err
		}
		idsWithEnv = append(idsWithEnv, ids[i])
		if err := c.envs.Save(ids[i], request.Env, request.CallerEnv); err != nil {
			return answer, err
		}
	}
	return idempotent.Update(ctx, c.db, key, func(tx *store.Tx) (none T, err error) {
		for i := range ids {
			if ids[i] != "" {
				continue
			}
			ids[i], err = unusedSessionID(tx.View)
			if err != nil {
				return none, err
			}
		}
		attempted = true
		return add(tx, ids)
	})
}

func unusedSessionID(v store.View) (string, error) {
	for {
		id := randomid.New(sessionIDLength)
		if taken, err := v.Sessions().IsIDTaken(id); !taken {
			return id, err
		}
	}
}

// add writes one new session, and queues its start.
func (c *creator) add(tx *store.Tx, caller auth.Caller, id string, request api.NewSession, options session.CreateOptions) (api.Session, error) {
	options.PromptID = randomid.Message()
	options.Agent = c.agentFor(caller, request)
	options.BuiltinAgents = c.builtinAgents
	if caller.Agent != "" {
		parent, err := readParent(tx.View, caller.Agent)
		if err != nil {
			return api.Session{}, err
		}
		options.Parent = &parent
		request = inheritFromParent(request, parent)
	}
	request.Repo = c.repos.Resolve(request.Repo)
	change, err := session.Create(request, options)
	if err != nil {
		return api.Session{}, err
	}
	applied, err := tx.Apply(session.Session{Session: api.Session{ID: id, Tenant: caller.Tenant}}, caller.Actor, change)
	if err != nil {
		return api.Session{}, err
	}
	if err := transition.CheckBeadFree(tx.View, applied.Session); err != nil {
		return api.Session{}, err
	}
	admitted, err := c.fleet.Admit(tx, applied.Session, change.Tasks)
	return admitted.Session, err
}

// agentFor returns the agent that a request names. It is nil for a plain command, and for an agent that no worker has reported.
func (c *creator) agentFor(caller auth.Caller, request api.NewSession) *api.AgentInfo {
	if len(request.Command) > 0 {
		return nil
	}
	return c.fleet.Agent(cmp.Or(caller.Tenant, api.DefaultTenant), cmp.Or(request.Agent, api.DefaultAgent))
}

// readParent returns the session whose agent is starting another, unless it has too many children already.
func readParent(v store.View, id string) (session.Session, error) {
	parent, err := v.Sessions().Get(id)
	if err != nil {
		return parent, err
	}
	children, err := v.Sessions().CountLiveChildren(id)
	if err == nil && children >= maxLiveChildren {
		err = api.Conflict(api.CodeTooManySessions, "this session has started %d that still run", children).WithHint("stop one first")
	}
	return parent, err
}

// inheritFromParent makes a session that an agent starts run in the same kind of place as the agent itself.
func inheritFromParent(request api.NewSession, parent session.Session) api.NewSession {
	request.Runtime = cmp.Or(request.Runtime, parent.Runtime)
	request.Image = cmp.Or(request.Image, parent.Image)
	request.Labels = parent.Labels
	request.Offline = request.Offline || parent.Spec.Offline
	if request.Repo == "" || parent.Worktree != nil && request.Repo == parent.Worktree.Path {
		request.Repo = parent.Repo
	}
	return request
}
