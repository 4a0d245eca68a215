package server

import (
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
)

func TestARequestBehindASlowQueueIsRefusedAndTakesNoTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := lane{turns: make(chan struct{}, 1)}
		require.NoError(t, l.enterOrRefuse(t.Context()))

		require.ErrorIs(t, l.enterOrRefuse(t.Context()), errBusy)

		l.leave()
		require.NoError(t, l.enterOrRefuse(t.Context()))
	})
}
