// Package retry waits between attempts, with exponential backoff and jitter.
// The jitter keeps clients that lost their connection to the same server from all reconnecting at once.
package retry

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v7"
)

// jitter is the fraction by which a wait may be shorter or longer than planned.
const jitter = 0.2

// Policy says how long to wait between attempts. The wait starts at First, and doubles until it reaches Max.
type Policy struct {
	First, Max time.Duration
}

// Do calls attempt until it succeeds, or fails with an error that isTemporary rejects.
// If ctx ends first, the result wraps both the context's error and the error of the last attempt.
func (p Policy) Do(ctx context.Context, isTemporary func(error) bool, attempt func() error) error {
	waits := p.Backoff()
	for {
		err := attempt()
		if err == nil || !isTemporary(err) {
			return err
		}
		if !waits.Wait(ctx) {
			return errors.Join(ctx.Err(), err)
		}
	}
}

// Backoff starts a series of waits, for a loop that does not fit Do.
func (p Policy) Backoff() *Backoff {
	return &Backoff{backoff.ExponentialBackOff{InitialInterval: p.First, MaxInterval: p.Max, Multiplier: 2, RandomizationFactor: jitter}}
}

// Backoff is a series of growing waits. It is not safe for concurrent use.
type Backoff struct {
	series backoff.ExponentialBackOff
}

// Next returns the length of the next wait, for a caller that has a timer of its own.
func (b *Backoff) Next() time.Duration { return b.series.NextBackOff() }

// Wait sleeps for the next wait of the series. It returns false if ctx ends first.
func (b *Backoff) Wait(ctx context.Context) bool { return Sleep(ctx, b.Next()) }

// Reset starts the series again, as after a success.
func (b *Backoff) Reset() { b.series.Reset() }

// Sleep waits for the duration. It returns false if ctx ends first.
func Sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-time.After(duration):
		return true
	case <-ctx.Done():
		return false
	}
}
