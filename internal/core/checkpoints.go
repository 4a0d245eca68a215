package core

import (
	"context"
	"errors"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
)

// launchPatience lets a script create a session and save or fork it at once.
const launchPatience = 10 * time.Second

// Checkpoints reads a page of a session's checkpoints.
func (c *Core) Checkpoints(ctx context.Context, id, cursor string, limit int) (api.CheckpointPage, error) {
	return store.Read(ctx, c.store, func(v store.View) (api.CheckpointPage, error) {
		if _, err := v.Session(id); err != nil {
			return api.CheckpointPage{}, err
		}
		return v.Checkpoints(id, cursor, limit)
	})
}

func (c *Core) checkpoint(ctx context.Context, id, name string) (api.Checkpoint, error) {
	return store.Read(ctx, c.store, func(v store.View) (api.Checkpoint, error) {
		if _, err := v.Session(id); err != nil {
			return api.Checkpoint{}, err
		}
		return v.Checkpoint(id, name)
	})
}

// Checkpoint saves a session's files, and gives the checkpoint that has them.
func (c *Core) Checkpoint(ctx context.Context, caller Caller, id string) (api.Checkpoint, error) {
	return c.save(ctx, caller, id, api.OnRequest)
}

func (c *Core) save(ctx context.Context, caller Caller, id string, reason api.CheckpointReason) (api.Checkpoint, error) {
	patience, cancel := context.WithTimeout(ctx, launchPatience)
	defer cancel()
	_, err := store.Await(patience, c.store, store.SessionTopic(id), func(v store.View) (struct{}, bool, error) {
		s, err := v.Session(id)
		return struct{}{}, s.HasLaunched || s.Status == api.Ended, err
	})
	if err != nil && !errors.Is(err, context.DeadlineExceeded) {
		return api.Checkpoint{}, err
	}
	saved, err := c.requestNow(ctx, caller, id, "checkpoint", func(s session.Session) (session.Change, error) { return s.Save(reason) })
	if err != nil {
		return api.Checkpoint{}, err
	}
	return c.checkpoint(ctx, id, saved.Checkpoint)
}

// Rewind puts a session back to a checkpoint, and waits for that.
func (c *Core) Rewind(ctx context.Context, caller Caller, id string, request api.NewRewind) (api.Rewound, error) {
	to, err := c.checkpoint(ctx, id, request.Checkpoint)
	if err != nil {
		return api.Rewound{}, err
	}
	if err := c.refuseHalfDone(ctx, id, to); err != nil {
		return api.Rewound{}, err
	}
	after, err := c.requestNow(ctx, caller, id, []any{"rewind", request}, func(s session.Session) (session.Change, error) { return s.Rewind(to) })
	if err != nil {
		return api.Rewound{}, err
	}
	if after.Rewound == nil || after.Rewinding {
		return api.Rewound{}, errors.New("the worker ended the rewind without saying how it went")
	}
	return *after.Rewound, nil
}

// requestNow gives a session as its task left it. The task is never left for a
// worker that is away: when that came back, it would meet other files.
func (c *Core) requestNow(ctx context.Context, caller Caller, id string, what any, rule rule) (api.Session, error) {
	got, err := c.request(ctx, caller, id, what, func(s session.Session) (session.Change, error) {
		change, err := rule(s)
		if err == nil {
			err = c.Reach(s.Worker)
		}
		return change, err
	})
	if err != nil {
		return api.Session{}, err
	}
	outcome, err := c.awaitTask(ctx, got.TaskID)
	if err != nil {
		return api.Session{}, err
	}
	return *outcome.Session, nil
}

// Diff reads a session's work, or what lies between its checkpoints.
func (c *Core) Diff(ctx context.Context, id string, query api.DiffQuery) (api.Diff, error) {
	for _, end := range []*string{&query.From, &query.To} {
		if *end != "" {
			checkpoint, err := c.checkpoint(ctx, id, *end)
			if err != nil {
				return api.Diff{}, err
			}
			*end = checkpoint.Commit
		}
	}
	return c.Relay.Diff(ctx, id, query)
}
