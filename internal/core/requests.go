package core

import (
	"context"
	"errors"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
)

// stopPatience is how long Stop waits for the end before it answers without it.
const stopPatience = 30 * time.Second

// rule is a request, as the session package decides it.
type rule func(session.Session) (session.Change, error)

func decide(tx *store.Tx, id, actor string, rule rule) (store.Applied, error) {
	s, err := tx.Session(id)
	if err != nil {
		return store.Applied{}, err
	}
	change, err := rule(s)
	if err != nil {
		return store.Applied{}, err
	}
	if err := checkRemovals(tx.View, s, change.Tasks); err != nil {
		return store.Applied{}, err
	}
	change, err = fitToRace(tx.View, s, change)
	if err != nil {
		return store.Applied{}, err
	}
	applied, err := tx.Apply(s, actor, change)
	if err == nil && applied.Session.Run != s.Run {
		err = checkBeadFree(tx.View, applied.Session)
	}
	return applied, err
}

// checkRemovals keeps a removal apart from what needs the session's files. A
// removal takes its session's later tasks with it, and they must not be promised first.
func checkRemovals(v store.View, s session.Session, tasks []api.Work) error {
	for _, w := range tasks {
		switch {
		case s.Status != api.Ended:
		case w.Remove != nil:
			return checkNoForkStarting(v, s.ID)
		case w.Start != nil, w.Take != nil, w.Job != nil, w.Checkpoint != nil, w.Rewind != nil:
			return checkNotRemoving(v, s.ID)
		}
	}
	return nil
}

func checkNotRemoving(v store.View, id string) error {
	removing, err := v.IsRemoving(id)
	if err == nil && removing {
		err = api.Conflict(api.CodeBeingRemoved, "the session is being removed")
	}
	return err
}

// receipt is what a nonce remembers of a request on a session.
type receipt struct {
	Session api.Session `json:"session"`
	TaskID  int64       `json:"task_id,omitempty"`
}

func (c *Core) request(ctx context.Context, caller Caller, id string, what any, rule rule) (receipt, error) {
	return once(ctx, c, caller, []any{id, what}, func(tx *store.Tx) (receipt, error) {
		applied, err := decide(tx, id, caller.Actor, rule)
		return receipt{applied.Session.Session, applied.TaskID}, err
	})
}

// SendMessage records a message for a session's program.
func (c *Core) SendMessage(ctx context.Context, caller Caller, id string, message api.NewMessage) (api.Message, error) {
	return once(ctx, c, caller, []any{id, message}, func(tx *store.Tx) (api.Message, error) {
		messageID := newID(messageIDLength)
		_, err := decide(tx, id, caller.Actor, func(s session.Session) (session.Change, error) {
			return s.Send(messageID, message)
		})
		if err != nil {
			return api.Message{}, err
		}
		return tx.Message(messageID)
	})
}

// Cancel ends a session's turn.
func (c *Core) Cancel(ctx context.Context, caller Caller, id string) (api.Session, error) {
	got, err := c.request(urgently(ctx), caller, id, "cancel", session.Session.Cancel)
	if api.HasCode(err, api.CodeStorageFull) {
		return haltUnlogged(ctx, c.store, &c.fleet, id, session.Session.Cancel, err)
	}
	return got.Session, err
}

// Resume queues an ended session to start again.
func (c *Core) Resume(ctx context.Context, caller Caller, id string) (api.Session, error) {
	got, err := c.request(ctx, caller, id, "resume", session.Session.Resume)
	return got.Session, err
}

// Configure changes a session's model, approvals or budget.
func (c *Core) Configure(ctx context.Context, caller Caller, id string, settings api.Settings) (api.Session, error) {
	got, err := c.request(ctx, caller, id, settings, func(s session.Session) (session.Change, error) { return s.Configure(settings) })
	return got.Session, err
}

// Stop ends a session, and waits for that if its worker is there to do it.
// Otherwise the session that it gives has not ended, and the stop stays queued.
func (c *Core) Stop(ctx context.Context, caller Caller, id string) (api.Session, error) {
	got, err := c.request(urgently(ctx), caller, id, "stop", session.Session.Stop)
	if api.HasCode(err, api.CodeStorageFull) {
		return haltUnlogged(ctx, c.store, &c.fleet, id, session.Session.Stop, err)
	}
	if err != nil || got.TaskID == 0 || c.Reach(got.Session.Worker) != nil {
		return got.Session, err
	}
	ctx, cancel := context.WithTimeout(ctx, stopPatience)
	defer cancel()
	logging, release := whileLogHasSpace(ctx, c.store)
	defer release()
	outcome, err := c.awaitTask(logging, got.TaskID)
	switch {
	case err != nil && errors.Is(context.Cause(logging), errOutOfSpace):
		// The stop is queued, but its end can't be logged, nor that of any task before it.
		return haltUnlogged(ctx, c.store, &c.fleet, id, session.Session.Stop, nil)
	case errors.Is(err, context.DeadlineExceeded):
		return got.Session, nil
	case err != nil:
		return api.Session{}, err
	}
	return *outcome.Session, nil
}

// Remove deletes an ended session and its worktree, unless that would lose work.
func (c *Core) Remove(ctx context.Context, caller Caller, id string, options api.RemoveOptions) (api.Removal, error) {
	got, err := c.request(urgently(ctx), caller, id, options, func(s session.Session) (session.Change, error) {
		change, err := s.Remove(options)
		if len(change.Tasks) > 0 {
			// A removal is never left for later, when nobody is there to hear a refusal.
			err = c.Reach(s.Worker)
		}
		return change, err
	})
	switch {
	case err != nil:
		return api.Removal{}, err
	case got.TaskID == 0:
		return api.Removal{}, c.removeEnvs(id)
	}
	outcome, err := c.awaitTask(ctx, got.TaskID)
	return outcome.Removal, err
}

func (c *Core) awaitTask(ctx context.Context, taskID int64) (store.Outcome, error) {
	outcome, err := store.Await(ctx, c.store, store.QueueTopic, func(v store.View) (store.Outcome, bool, error) {
		return v.Outcome(taskID)
	})
	if err == nil && outcome.Problem != nil {
		err = outcome.Problem
	}
	return outcome, err
}

// Resize sets the size of a session's terminal.
func (c *Core) Resize(ctx context.Context, caller Caller, id string, size api.Size) error {
	return c.onceLive(ctx, caller, []any{id, size},
		func() error { return c.Relay.Resize(ctx, id, size) },
		func(*store.Tx) error { return nil })
}

// onceLive is once for a call to a worker that is harmless to make twice at the
// same moment, and not later: by then it would undo what came after.
func (c *Core) onceLive(ctx context.Context, caller Caller, request []any, act func() error, note func(*store.Tx) error) error {
	if _, used, err := recall[any](ctx, c, caller, request); used || err != nil {
		return err
	}
	if err := act(); err != nil {
		return err
	}
	_, err := once(ctx, c, caller, request, func(tx *store.Tx) (any, error) { return nil, note(tx) })
	return err
}

// recall gives the answer to a request whose nonce has been used, for a change that has steps before once.
func recall[T any](ctx context.Context, c *Core, caller Caller, request []any) (answer T, used bool, err error) {
	nonce, err := caller.nonceFor(request)
	if err == nil {
		used, err = store.Read(ctx, c.store, func(v store.View) (bool, error) { return v.Recall(nonce, &answer) })
	}
	return answer, used, err
}
