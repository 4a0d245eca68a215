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

// Input types into a session's terminal, once for each nonce, and answers when
// the audit is on disk. The keys go first, so the echo never waits for the disk.
func (r *Relay) Input(ctx context.Context, actor, nonce, id string, input api.Input) error {
	input.Mode = cmp.Or(input.Mode, api.InputLiteral)
	if err := input.Validate(); err != nil {
		return err
	}
	live, err := r.WorkerOf(ctx, id)
	if err != nil {
		return err
	}
	defer r.takeTurn(nonce)()
	// A caller who hangs up must not leave the input half typed, or unaudited.
	ctx = context.WithoutCancel(ctx)
	repeat, typing := live.Input(ctx, id, nonce, input)
	if api.HasCode(typing, api.ErrNonceReused.Code) {
		return typing
	}

	audit := session.Audit(input)
	if typing != nil {
		audit.Failed = api.AsProblem(typing).Code
	}
	err = commitAudit(ctx, r.store, id, audit, func(tx *store.Tx) error {
		if typing != nil && !repeat {
			// A repeat may still type it, or find that it was typed after all.
			_, err := tx.Append(id, actor, audit)
			return err
		}
		// The nonce names the audit, so that any core can tell whether a repeat's is owed.
		auditID := fmt.Sprintf("%.13x", sha256.Sum256([]byte(id+" "+nonce)))
		if repeat {
			if audited, err := tx.HasEvent(id, auditID); audited || err != nil {
				return err
			}
		}
		_, err := tx.AppendAs(auditID, id, actor, audit)
		return err
	})
	return cmp.Or(typing, err)
}

// takeTurn keeps a repeat waiting until the first call with its nonce has been audited.
func (r *Relay) takeTurn(nonce string) (done func()) {
	mine := make(chan struct{})
	for {
		earlier, taken := r.typing.LoadOrStore(nonce, mine)
		if !taken {
			return func() {
				r.typing.Delete(nonce)
				close(mine)
			}
		}
		if turn, ok := earlier.(chan struct{}); ok {
			<-turn
		}
	}
}
