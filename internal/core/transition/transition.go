// Package transition applies a rule of package session to a stored session. It
// runs in the core. A rule sees only its own session, so this package adds the
// checks that involve other sessions or the task queue. Start reading at Apply.
package transition

import (
	"context"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/auth"
	"github.com/andon/andon/internal/core/idempotent"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
)

// Rule decides what happens to a session, or refuses the request. It is unrelated to an approval rule (api.Rule).
type Rule func(session.Session) (session.Change, error)

// Apply loads a session, runs the rule on it, and writes the events and tasks that result.
func Apply(tx *store.Tx, sessionID, actor string, rule Rule) (store.Applied, error) {
	s, err := tx.Sessions().Get(sessionID)
	if err != nil {
		return store.Applied{}, err
	}
	change, err := rule(s)
	if err != nil {
		return store.Applied{}, err
	}
	if err := checkRemovalConflicts(tx.View, s, change.Tasks); err != nil {
		return store.Applied{}, err
	}
	change, err = applyRaceState(tx.View, s, change)
	if err != nil {
		return store.Applied{}, err
	}
	applied, err := tx.Apply(s, actor, change)
	if err == nil && applied.Session.Run != s.Run {
		err = CheckBeadFree(tx.View, applied.Session)
	}
	return applied, err
}

// Receipt is the result of a request on a session. It is stored under the request's idempotency key.
type Receipt struct {
	Session api.Session `json:"session"`
	TaskID  int64       `json:"task_id,omitempty"` // the last task that the request queued, if any
}

// ReceiptOf returns the receipt for a change.
func ReceiptOf(applied store.Applied) Receipt {
	return Receipt{Session: applied.Session.Session, TaskID: applied.TaskID}
}

// Request runs Apply in a transaction of its own, once for the caller's idempotency key.
// content distinguishes this request from the other requests on the session.
func Request(ctx context.Context, db *store.Store, caller auth.Caller, sessionID string, content any, rule Rule) (Receipt, error) {
	return idempotent.Update(ctx, db, caller.Request(sessionID, content), func(tx *store.Tx) (Receipt, error) {
		applied, err := Apply(tx, sessionID, caller.Actor, rule)
		return ReceiptOf(applied), err
	})
}

// AwaitTask waits until a worker has finished a task. If the task failed, the error is the api.Problem
// that the worker reported.
func AwaitTask(ctx context.Context, db *store.Store, taskID int64) (store.Outcome, error) {
	outcome, err := store.Await(ctx, db, store.QueueTopic, func(v store.View) (store.Outcome, bool, error) {
		return v.Tasks().Outcome(taskID)
	})
	if err == nil && outcome.Problem != nil {
		err = outcome.Problem
	}
	return outcome, err
}
