package memory

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// stall reserves bytes for a client that keeps the process waiting, and releases them if it is dropped.
func stall(t *testing.T, p *Pool, size int) *Client {
	t.Helper()
	c := new(Client)
	require.True(t, p.Reserve(t.Context(), c, size, 0))
	c.BeginWait(func() { go p.ReleaseAll(c) })
	return c
}

func TestAFullPoolRefusesUntilAClientHasStalledAndThenDropsOnlyTheLargest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &Pool{Size: 10, Grace: time.Second}
		small, large := stall(t, p, 3), stall(t, p, 7)

		assert.False(t, p.Reserve(t.Context(), new(Client), 5, 0))
		assert.True(t, p.Reserve(t.Context(), new(Client), 5, 2*time.Second))

		assert.True(t, large.EndWait())
		assert.False(t, small.EndWait())
	})
}

func TestAClientThatTheProcessIsNotWaitingForIsNeverDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &Pool{Size: 10}
		busy := stall(t, p, 10)
		busy.EndWait()

		assert.False(t, p.Reserve(t.Context(), new(Client), 1, time.Minute))
		p.Release(busy, 1)
		assert.True(t, p.Reserve(t.Context(), new(Client), 1, 0))
	})
}

func TestAPoolCanSpareClientsThatHoldLessThanTheRequester(t *testing.T) {
	p := &Pool{Size: 10, SpareSmaller: true}
	small, large := stall(t, p, 3), stall(t, p, 7)

	assert.False(t, p.Reserve(t.Context(), large, 1, 0))
	assert.False(t, small.EndWait())
}

func TestOnlyAClientThatIsAloneCanOverdrawAPool(t *testing.T) {
	p := &Pool{Size: 10, Overdraft: true}
	first, second := new(Client), new(Client)
	require.True(t, p.Reserve(t.Context(), first, 1, 0))
	assert.False(t, p.Reserve(t.Context(), second, 20, 0))
	assert.True(t, p.Reserve(t.Context(), first, 20, 0))
	assert.False(t, p.Reserve(t.Context(), second, 1, 0))
	assert.False(t, (&Pool{Size: 10}).Reserve(t.Context(), first, 20, 0))
}
