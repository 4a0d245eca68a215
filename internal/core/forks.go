package core

import (
	"context"
	"maps"
	"slices"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/auth"
	"github.com/andon/andon/internal/core/fork"
	"github.com/andon/andon/internal/core/idempotent"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
	"github.com/andon/andon/internal/core/transition"
)

// Fork queues a session that starts from a checkpoint of another session, on the same worker.
func (c *Core) Fork(ctx context.Context, caller auth.Caller, originID string, request api.NewFork) (api.Session, error) {
	key := caller.Request(originID, "fork", request)
	if created, isRepeat, err := idempotent.Lookup[api.Session](ctx, c.db, key); isRepeat || err != nil {
		return created, err
	}
	checkpoint, err := c.forkPoint(ctx, caller, originID, request.Checkpoint)
	if err != nil {
		return api.Session{}, err
	}
	if err := c.Checkpoints.checkRestorable(ctx, originID, checkpoint); err != nil {
		return api.Session{}, err
	}
	origin, err := c.Query.Session(ctx, originID)
	if err != nil {
		return api.Session{}, err
	}
	child, err := fork.Inherit(origin, request.NewSession)
	if err != nil {
		return api.Session{}, err
	}
	child.Env, err = c.inheritEnv(originID, child.Env)
	if err != nil {
		return api.Session{}, err
	}
	agent := c.creator.agentFor(caller, child)
	canLoadHistory := agent != nil && slices.Contains(agent.Capabilities, api.CanHistory)
	source := fork.Source(origin, checkpoint, canLoadHistory)
	if !source.History && !child.IsPlain() {
		child.Prompt, err = c.writeHandover(ctx, origin, checkpoint, child.Prompt)
		if err != nil {
			return api.Session{}, err
		}
	}
	return createSessions(ctx, c.creator, key, []api.NewSession{child}, func(tx *store.Tx, ids []string) (api.Session, error) {
		// The origin may have been removed since it was read.
		if _, err := tx.Sessions().Get(originID); err != nil {
			return api.Session{}, err
		}
		if err := transition.CheckNotRemoving(tx.View, originID); err != nil {
			return api.Session{}, err
		}
		return c.creator.add(tx, caller, ids[0], child, session.CreateOptions{Fork: &source})
	})
}

// forkPoint returns the checkpoint with a name or, if the name is empty, saves a new one.
func (c *Core) forkPoint(ctx context.Context, caller auth.Caller, originID, name string) (api.Checkpoint, error) {
	if name != "" {
		return readCheckpoint(ctx, c.db, originID, name)
	}
	return c.Checkpoints.saveFor(ctx, caller.WithoutKey(), originID, api.BeforeFork)
}

// inheritEnv returns the origin's env, with the fork's own variables added.
func (c *Core) inheritEnv(originID string, own map[string]string) (map[string]string, error) {
	inherited, err := c.envs.Env(originID)
	env := map[string]string{}
	maps.Copy(env, inherited)
	maps.Copy(env, own)
	return env, err
}

// writeHandover returns the first message for a fork whose agent can't load the origin's conversation.
func (c *Core) writeHandover(ctx context.Context, origin session.Session, checkpoint api.Checkpoint, prompt string) (string, error) {
	handover := fork.NewHandover(origin, checkpoint)
	query := api.EventQuery{SessionID: origin.ID, Types: fork.HandoverEvents}
	for needsMore := true; needsMore; {
		page, err := c.Query.Events(ctx, query)
		if err != nil {
			return "", err
		}
		query.Cursor = page.Cursor
		needsMore = page.More
		for _, event := range page.Events {
			wantsMore := handover.Add(event)
			needsMore = needsMore && wantsMore
		}
	}
	return handover.Text(prompt), nil
}
