package core

import (
	"context"
	"errors"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/auth"
	"github.com/andon/andon/internal/core/idempotent"
	"github.com/andon/andon/internal/core/race"
	"github.com/andon/andon/internal/core/randomid"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
	"github.com/andon/andon/internal/core/transition"
)

// stopTimeout is how long Stop waits for the session to end before it answers anyway.
const stopTimeout = 30 * time.Second

// The lengths of the random part of a job's id and of a landing's id.
const (
	jobSuffixLength     = 8
	landingSuffixLength = 8
)

// SendMessage records a message for a session's program, and queues its delivery.
func (c *Core) SendMessage(ctx context.Context, caller auth.Caller, id string, message api.NewMessage) (api.Message, error) {
	return idempotent.Update(ctx, c.db, caller.Request(id, message), func(tx *store.Tx) (api.Message, error) {
		messageID := randomid.Message()
		_, err := transition.Apply(tx, id, caller.Actor, func(s session.Session) (session.Change, error) {
			return s.Send(messageID, message)
		})
		if err != nil {
			return api.Message{}, err
		}
		return tx.Sessions().Message(messageID)
	})
}

// Cancel interrupts a session's turn. It works on a full disk too.
func (c *Core) Cancel(ctx context.Context, caller auth.Caller, id string) (api.Session, error) {
	receipt, err := transition.Request(withReservedSpace(ctx), c.db, caller, id, "cancel", session.Session.Cancel)
	if api.HasCode(err, api.CodeStorageFull) {
		return c.haltUnlogged(ctx, id, session.Session.Cancel, err)
	}
	return receipt.Session, err
}

// Resume queues an ended session to start again.
func (c *Core) Resume(ctx context.Context, caller auth.Caller, id string) (api.Session, error) {
	receipt, err := transition.Request(ctx, c.db, caller, id, "resume", session.Session.Resume)
	return receipt.Session, err
}

// Configure changes a session's model, approvals or budget.
func (c *Core) Configure(ctx context.Context, caller auth.Caller, id string, settings api.Settings) (api.Session, error) {
	receipt, err := transition.Request(ctx, c.db, caller, id, settings, func(s session.Session) (session.Change, error) {
		return s.Configure(settings)
	})
	return receipt.Session, err
}

// Stop ends a session, and waits for the end. If the worker is not connected or takes too long,
// the returned session has not ended yet, and the stop stays queued. It works on a full disk too.
func (c *Core) Stop(ctx context.Context, caller auth.Caller, id string) (api.Session, error) {
	receipt, err := transition.Request(withReservedSpace(ctx), c.db, caller, id, "stop", session.Session.Stop)
	if api.HasCode(err, api.CodeStorageFull) {
		return c.haltUnlogged(ctx, id, session.Session.Stop, err)
	}
	if err != nil || receipt.TaskID == 0 || c.Fleet.CheckConnected(receipt.Session.Worker) != nil {
		return receipt.Session, err
	}
	ctx, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	waitCtx, release := whileLogHasSpace(ctx, c.db)
	defer release()
	outcome, err := transition.AwaitTask(waitCtx, c.db, receipt.TaskID)
	switch {
	case err != nil && errors.Is(context.Cause(waitCtx), errOutOfSpace):
		// The stop is queued, but the worker can't report it, or finish any task that comes before it.
		return c.haltUnlogged(ctx, id, session.Session.Stop, nil)
	case errors.Is(err, context.DeadlineExceeded):
		return receipt.Session, nil
	case err != nil:
		return api.Session{}, err
	}
	return *outcome.Session, nil
}

// Remove deletes an ended session and its worktree, unless that would lose work. It waits for the worker's answer.
func (c *Core) Remove(ctx context.Context, caller auth.Caller, id string, options api.RemoveOptions) (api.Removal, error) {
	receipt, err := transition.Request(withReservedSpace(ctx), c.db, caller, id, options, func(s session.Session) (session.Change, error) {
		change, err := s.Remove(options)
		if len(change.Tasks) > 0 {
			// A removal is never queued for an offline worker, because nobody would see a later refusal.
			err = c.Fleet.CheckConnected(s.Worker)
		}
		return change, err
	})
	switch {
	case err != nil:
		return api.Removal{}, err
	case receipt.TaskID == 0: // The session never had a worker, so it is removed already.
		return api.Removal{}, c.envs.Remove(id)
	}
	outcome, err := transition.AwaitTask(ctx, c.db, receipt.TaskID)
	return outcome.Removal, err
}

// StartJob queues a command to run in a session's worktree.
func (c *Core) StartJob(ctx context.Context, caller auth.Caller, id string, request api.NewJob) (api.Job, error) {
	return idempotent.Update(ctx, c.db, caller.Request(id, request), func(tx *store.Tx) (api.Job, error) {
		jobID := id + "-" + randomid.New(jobSuffixLength)
		_, err := transition.Apply(tx, id, caller.Actor, func(s session.Session) (session.Change, error) {
			return s.StartJob(jobID, request.Command)
		})
		if err != nil {
			return api.Job{}, err
		}
		return tx.Sessions().Job(jobID)
	})
}

// Land queues a session's work to land. A later event has the result.
func (c *Core) Land(ctx context.Context, caller auth.Caller, id string, request api.NewLanding) (api.Landing, error) {
	key := caller.Request(id, []any{"land", request})
	receipt, err := idempotent.Update(ctx, c.db, key, func(tx *store.Tx) (transition.Receipt, error) {
		applied, err := queueLanding(tx, caller.Actor, id, request)
		return transition.ReceiptOf(applied), err
	})
	if err != nil {
		return api.Landing{}, err
	}
	return *receipt.Session.Landing, nil
}

// queueLanding queues a session's work to land. Landing an entrant also picks it as
// the winner, so that a race lands only one entrant, no matter how the landing was requested.
func queueLanding(tx *store.Tx, actor, id string, request api.NewLanding) (store.Applied, error) {
	s, err := tx.Sessions().Get(id)
	if err != nil {
		return store.Applied{}, err
	}
	if s.Race != "" && !race.HasWon(s) {
		return pickEntrant(tx, actor, s.Race, api.Pick{SessionID: id, NewLanding: request})
	}
	return transition.Apply(tx, id, actor, func(s session.Session) (session.Change, error) {
		return s.Land(newLandingID(id), request)
	})
}

func newLandingID(sessionID string) string {
	return sessionID + "-" + randomid.New(landingSuffixLength)
}
