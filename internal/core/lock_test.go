package core

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestACoreStartsWhileTheLastOnesLockIsStillGoing(t *testing.T) {
	dir := t.TempDir()
	lingering, err := lockFolder(t.Context(), dir)
	require.NoError(t, err)
	time.AfterFunc(50*time.Millisecond, func() { _ = lingering.Unlock() })

	lock, err := lockFolder(t.Context(), dir)
	require.NoError(t, err)
	require.NoError(t, lock.Unlock())
}
