package folderlock

import (
	"errors"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestALockIsWaitedForBrieflyAndThenRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "lock")
		held := errors.New("held")
		lingering, err := Acquire(t.Context(), path, held)
		require.NoError(t, err)
		time.AfterFunc(lockTimeout/2, func() { _ = lingering.Unlock() })

		lock, err := Acquire(t.Context(), path, held)
		require.NoError(t, err)
		defer lock.Close()
		_, err = Acquire(t.Context(), path, held)
		require.ErrorIs(t, err, held)
	})
}
