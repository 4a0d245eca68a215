package keylock

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAKeyHasOneHolderAndDoesNotBlockOtherKeys(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var locks Locks[string]
		unlock, err := locks.Lock(t.Context(), "a")
		require.NoError(t, err)
		done := make(chan string, 2)
		for _, key := range []string{"a", "b"} {
			go func() {
				unlock, err := locks.Lock(t.Context(), key)
				assert.NoError(t, err)
				unlock()
				done <- key
			}()
		}
		synctest.Wait()
		assert.Equal(t, "b", <-done)
		assert.Empty(t, done)

		unlock()
		assert.Equal(t, "a", <-done)
		assert.Empty(t, locks.locks)
	})
}

func TestAWaitEndsWithItsContextAndLeavesNothingBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var locks Locks[string]
		unlock, err := locks.Lock(t.Context(), "a")
		require.NoError(t, err)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err = locks.Lock(ctx, "a")
		assert.ErrorIs(t, err, context.DeadlineExceeded)

		unlock()
		assert.Empty(t, locks.locks)
	})
}
