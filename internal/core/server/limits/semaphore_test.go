package limits

import (
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
)

func TestARequestBehindASlowQueueIsRefusedAndTakesNoSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSemaphore(1)
		require.NoError(t, s.acquireOrRefuse(t.Context()))

		require.ErrorIs(t, s.acquireOrRefuse(t.Context()), ErrBusy)

		s.release()
		require.NoError(t, s.acquireOrRefuse(t.Context()))
	})
}
