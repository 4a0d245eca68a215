package harness

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/andon/andon/client"
)

// RetryUntilAnswered repeats a call until it succeeds, fails for good, or ctx ends.
// Every attempt has the same idempotency key.
func RetryUntilAnswered[T any](ctx context.Context, call func(context.Context) (T, error)) (T, error) {
	ctx = client.WithNonce(ctx, rand.Text())
	for {
		answer, err := call(ctx)
		if !client.Temporary(err) || ctx.Err() != nil {
			return answer, err
		}
		time.Sleep(20 * time.Millisecond)
	}
}
