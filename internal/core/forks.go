package core

import (
	"context"
	"maps"
	"slices"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
)

// Fork queues a session that starts from a checkpoint of another, on that one's worker.
func (c *Core) Fork(ctx context.Context, caller Caller, id string, request api.NewFork) (api.Session, error) {
	what := []any{id, "fork", request}
	if created, used, err := recall[api.Session](ctx, c, caller, what); used || err != nil {
		return created, err
	}
	at, err := c.forkPoint(ctx, caller, id, request.Checkpoint)
	if err != nil {
		return api.Session{}, err
	}
	if err := c.refuseHalfDone(ctx, id, at); err != nil {
		return api.Session{}, err
	}
	origin, err := store.Read(ctx, c.store, func(v store.View) (session.Session, error) { return v.Session(id) })
	if err != nil {
		return api.Session{}, err
	}
	child, err := origin.Inherit(request.NewSession)
	if err != nil {
		return api.Session{}, err
	}
	child.Env, err = c.inheritEnv(id, child.Env)
	if err != nil {
		return api.Session{}, err
	}
	agent := c.agentOf(caller, child)
	fork := origin.ForkAt(at, agent != nil && slices.Contains(agent.Capabilities, api.CanHistory))
	if !fork.History && !child.IsPlain() {
		child.Prompt, err = c.handOver(ctx, origin, at, child.Prompt)
		if err != nil {
			return api.Session{}, err
		}
	}
	return create(ctx, c, caller, what, []api.NewSession{child}, func(tx *store.Tx, ids []string) (api.Session, error) {
		if _, err := tx.Session(id); err != nil {
			return api.Session{}, err
		}
		if err := checkNotRemoving(tx.View, id); err != nil {
			return api.Session{}, err
		}
		return c.addSession(tx, caller, ids[0], child, session.Origin{Fork: &fork})
	})
}

func (c *Core) forkPoint(ctx context.Context, caller Caller, id, checkpoint string) (api.Checkpoint, error) {
	if checkpoint != "" {
		return c.checkpoint(ctx, id, checkpoint)
	}
	caller.Nonce = "" // It is the fork's.
	return c.save(ctx, caller, id, api.BeforeFork)
}

func (c *Core) inheritEnv(originID string, own map[string]string) (map[string]string, error) {
	inherited, err := c.envs.load(originID)
	env := map[string]string{}
	maps.Copy(env, inherited)
	maps.Copy(env, own)
	return env, err
}

func (c *Core) handOver(ctx context.Context, origin session.Session, at api.Checkpoint, prompt string) (string, error) {
	handover := origin.HandOverAt(at)
	for page := (api.EventPage{More: true}); page.More; {
		var err error
		page, err = c.ReadEvents(ctx, api.EventQuery{SessionID: origin.ID, Cursor: page.Cursor, Types: session.HandoverTypes})
		if err != nil {
			return "", err
		}
		for _, event := range page.Events {
			page.More = handover.Tell(event) && page.More
		}
	}
	return handover.Text(prompt), nil
}

// checkNoForkStarting keeps a session's checkpoints and history until its forks have taken them.
func checkNoForkStarting(v store.View, id string) error {
	fork, err := v.StartingFork(id)
	if err == nil && fork != "" {
		err = api.Conflict(api.CodeForkStarting, "its fork %s has yet to start", fork).WithHint("wait for that, or stop the fork")
	}
	return err
}
