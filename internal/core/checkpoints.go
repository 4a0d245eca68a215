package core

import (
	"context"
	"errors"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/auth"
	"github.com/andon/andon/internal/core/fleet"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
	"github.com/andon/andon/internal/core/transition"
)

// launchTimeout is how long a save waits for a new session to launch,
// so that a script can create a session and then save or fork it at once.
const launchTimeout = 10 * time.Second

// Checkpoints has the requests that save a session's files, and that go back to saved files.
type Checkpoints struct {
	db    *store.Store
	fleet *fleet.Fleet
}

// List returns a page of a session's checkpoints, oldest first.
func (c *Checkpoints) List(ctx context.Context, sessionID, cursor string, limit int) (api.CheckpointPage, error) {
	return store.Read(ctx, c.db, func(v store.View) (api.CheckpointPage, error) {
		if _, err := v.Sessions().Get(sessionID); err != nil {
			return api.CheckpointPage{}, err
		}
		return v.Checkpoints().Page(sessionID, cursor, limit)
	})
}

// Save saves a session's files, and returns the checkpoint that holds them. If no file has changed, it
// returns the existing checkpoint.
func (c *Checkpoints) Save(ctx context.Context, caller auth.Caller, sessionID string) (api.Checkpoint, error) {
	return c.saveFor(ctx, caller, sessionID, api.OnRequest)
}

func (c *Checkpoints) saveFor(ctx context.Context, caller auth.Caller, sessionID string, reason api.CheckpointReason) (api.Checkpoint, error) {
	if err := c.awaitLaunch(ctx, sessionID); err != nil {
		return api.Checkpoint{}, err
	}
	saved, err := c.runTask(ctx, caller, sessionID, "checkpoint", func(s session.Session) (session.Change, error) { return s.QueueCheckpoint(reason) })
	if err != nil {
		return api.Checkpoint{}, err
	}
	return readCheckpoint(ctx, c.db, sessionID, saved.Checkpoint)
}

// awaitLaunch waits up to launchTimeout for a session to launch or end. A timeout is
// not an error here, because the rule that runs next refuses the request with a clearer error.
func (c *Checkpoints) awaitLaunch(ctx context.Context, sessionID string) error {
	ctx, cancel := context.WithTimeout(ctx, launchTimeout)
	defer cancel()
	_, err := store.Await(ctx, c.db, store.SessionTopic(sessionID), func(v store.View) (struct{}, bool, error) {
		s, err := v.Sessions().Get(sessionID)
		return struct{}{}, s.EverLaunched || s.Status == api.Ended, err
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return nil
	}
	return err
}

// Rewind puts a session back to a checkpoint, and waits until that is done.
func (c *Checkpoints) Rewind(ctx context.Context, caller auth.Caller, sessionID string, request api.NewRewind) (api.Rewound, error) {
	to, err := readCheckpoint(ctx, c.db, sessionID, request.Checkpoint)
	if err != nil {
		return api.Rewound{}, err
	}
	if err := c.checkRestorable(ctx, sessionID, to); err != nil {
		return api.Rewound{}, err
	}
	after, err := c.runTask(ctx, caller, sessionID, []any{"rewind", request}, func(s session.Session) (session.Change, error) { return s.Rewind(to) })
	if err != nil {
		return api.Rewound{}, err
	}
	if after.Rewound == nil || after.Rewinding {
		return api.Rewound{}, api.Failure(api.CodeInternal, "the worker finished the rewind without reporting its result")
	}
	return *after.Rewound, nil
}

// runTask applies a rule that queues a task, waits for that task, and returns the session after it.
// It refuses if the worker is offline, because the files may have changed by the time that the worker is back.
func (c *Checkpoints) runTask(ctx context.Context, caller auth.Caller, sessionID string, content any, rule transition.Rule) (api.Session, error) {
	receipt, err := transition.Request(ctx, c.db, caller, sessionID, content, func(s session.Session) (session.Change, error) {
		change, err := rule(s)
		if err != nil {
			return change, err
		}
		return change, c.fleet.CheckConnected(s.Worker)
	})
	if err != nil {
		return api.Session{}, err
	}
	outcome, err := transition.AwaitTask(ctx, c.db, receipt.TaskID)
	if err != nil {
		return api.Session{}, err
	}
	return *outcome.Session, nil
}

// checkRestorable refuses to fork or rewind to a checkpoint that was made in the middle of a git operation.
// Such a checkpoint has the files but not git's state, so conflict markers and other people's changes
// would look like finished work.
func (c *Checkpoints) checkRestorable(ctx context.Context, sessionID string, checkpoint api.Checkpoint) error {
	if checkpoint.HalfDone == "" {
		return nil
	}
	problem := api.Conflict(api.CodeHalfDone, "checkpoint %d was made during a half-done %s, which can't be restored", checkpoint.Number, checkpoint.HalfDone)
	earlier := checkpoint
	for earlier.HalfDone != "" && earlier.Previous != "" {
		var err error
		earlier, err = readCheckpoint(ctx, c.db, sessionID, earlier.Previous)
		if err != nil {
			return err
		}
	}
	if earlier.HalfDone != "" {
		return problem.WithHint("use a checkpoint that is made after it has been finished or aborted")
	}
	return problem.WithHint("use checkpoint %d, the last one before it began, or one that is made after it has been finished or aborted", earlier.Number)
}

// readCheckpoint returns one of a session's checkpoints. name is its id or its number.
func readCheckpoint(ctx context.Context, db *store.Store, sessionID, name string) (api.Checkpoint, error) {
	return store.Read(ctx, db, func(v store.View) (api.Checkpoint, error) {
		if _, err := v.Sessions().Get(sessionID); err != nil {
			return api.Checkpoint{}, err
		}
		return v.Checkpoints().Get(sessionID, name)
	})
}
