package retry_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/internal/lib/retry"
)

var (
	policy       = retry.Policy{First: time.Second, Max: 4 * time.Second}
	errTemporary = errors.New("temporary")
)

func isTemporary(err error) bool { return errors.Is(err, errTemporary) }

func TestWaitsDoubleUpToTheMaximumAndStartAgainAfterAReset(t *testing.T) {
	waits := policy.Backoff()
	for _, seconds := range []float64{1, 2, 4, 4} {
		assert.InEpsilon(t, seconds, waits.Next().Seconds(), 0.21)
	}
	waits.Reset()
	assert.InEpsilon(t, 1, waits.Next().Seconds(), 0.21)
}

func TestTwoSeriesDoNotWaitInStep(t *testing.T) {
	one, other := policy.Backoff(), policy.Backoff()
	assert.NotEqual(t, []time.Duration{one.Next(), one.Next()}, []time.Duration{other.Next(), other.Next()})
}

func TestOnlyTemporaryErrorsAreRetried(t *testing.T) {
	for _, last := range []error{nil, errors.New("permanent")} {
		synctest.Test(t, func(t *testing.T) {
			results := []error{errTemporary, errTemporary, last}
			err := policy.Do(t.Context(), isTemporary, func() error {
				result := results[0]
				results = results[1:]
				return result
			})
			assert.Equal(t, last, err)
			assert.Empty(t, results)
		})
	}
}

func TestAnEndedContextKeepsTheLastError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		err := policy.Do(ctx, isTemporary, func() error { return errTemporary })
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.ErrorIs(t, err, errTemporary)
	})
}
