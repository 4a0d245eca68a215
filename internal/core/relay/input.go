package relay

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
)

// Input types into a session's terminal, at most once for each idempotency key. It returns once
// the audit event is on disk. The keys are sent first, so that their echo never waits for the disk.
func (r *Relay) Input(ctx context.Context, actor, idempotencyKey, sessionID string, input api.Input) error {
	input.Mode = cmp.Or(input.Mode, api.InputLiteral)
	if err := input.Validate(); err != nil {
		return err
	}
	worker, err := r.WorkerOf(ctx, sessionID)
	if err != nil {
		return err
	}
	// A caller that disconnects must not leave the input half typed, or without its audit event.
	ctx = context.WithoutCancel(ctx)
	// A repeated request waits here until the first one has been audited.
	unlock, err := r.inputLocks.Lock(ctx, idempotencyKey)
	if err != nil {
		return err
	}
	defer unlock()
	repeat, inputErr := worker.Input(ctx, sessionID, idempotencyKey, input)
	if api.HasCode(inputErr, api.CodeNonceReused) {
		return inputErr
	}

	audit := session.Audit(input)
	if inputErr != nil {
		audit.Failed = api.AsProblem(inputErr).Code
	}
	auditErr := commitAudit(ctx, r.store, sessionID, audit, func(tx *store.Tx) error {
		if inputErr != nil && !repeat {
			// This failure does not use up the input's event id. A repeat
			// may still type the input, or find that it was typed after all.
			_, err := tx.Append(sessionID, actor, audit)
			return err
		}
		eventID := auditEventID(sessionID, idempotencyKey)
		if repeat {
			if audited, err := tx.Events().Has(sessionID, eventID); audited || err != nil {
				return err
			}
		}
		_, err := tx.AppendAs(eventID, sessionID, actor, audit)
		return err
	})
	return cmp.Or(inputErr, auditErr)
}

// auditEventID derives the id of an input's audit event from its idempotency key.
// That lets any core check whether a repeated input has been audited already.
func auditEventID(sessionID, idempotencyKey string) string {
	return fmt.Sprintf("%.13x", sha256.Sum256([]byte(sessionID+" "+idempotencyKey)))
}
