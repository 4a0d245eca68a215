package rpc

import (
	"context"
	"net/http"

	"github.com/andon/andon/client"
)

// Answer returns the response to the body of POST /rpc, or nil if the body has only notifications.
// It makes its calls to the core's own HTTP handler, with the caller's token and idempotency key.
func Answer(ctx context.Context, core http.Handler, token, idempotencyKey string, body []byte) any {
	return newMethods(client.InProcess(core, token)).answer(ctx, body, &idempotencyKey)
}
