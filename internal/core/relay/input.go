package relay

import (
	"cmp"
	"context"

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
	live, err := r.workerOf(ctx, id)
	if err != nil {
		return err
	}
	// A caller who hangs up must not leave the input half typed, or unaudited.
	ctx = context.WithoutCancel(ctx)
	repeat, typing := live.Input(ctx, id, nonce, input)
	if repeat {
		if _, owed := r.unaudited.LoadAndDelete(nonce); !owed {
			return typing
		}
	}

	audit := session.Audit(input)
	if typing != nil {
		audit.Failed = api.AsProblem(typing).Code
	}
	err = r.store.Update(ctx, func(tx *store.Tx) error {
		_, err := tx.Append(id, actor, audit)
		return err
	})
	if err != nil {
		r.unaudited.Store(nonce, struct{}{})
	}
	return cmp.Or(typing, err)
}
