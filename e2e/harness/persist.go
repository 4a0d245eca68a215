package harness

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/andon/andon/client"
)

// Persist repeats a call, with one nonce, until it is answered or ctx ends.
func Persist[T any](ctx context.Context, call func(context.Context) (T, error)) (T, error) {
	ctx = client.WithNonce(ctx, rand.Text())
	for ; ; time.Sleep(20 * time.Millisecond) {
		if answer, err := call(ctx); !client.Temporary(err) || ctx.Err() != nil {
			return answer, err
		}
	}
}
