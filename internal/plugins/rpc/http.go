package rpc

import (
	"context"
	"net/http"

	"github.com/andon/andon/client"
)

// Answer gives the reply to the body of a POST, or nil if none is due. Its
// calls go to the core's own handler, with the caller's token and nonce.
func Answer(ctx context.Context, core http.Handler, token, nonce string, body []byte) any {
	return methodsOf(client.InProcess(core, token)).answer(ctx, body, &nonce)
}
