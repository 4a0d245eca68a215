//go:build heavy

package storage

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

func TestAFullDiskLosesNothingThatWasAcknowledged(t *testing.T) {
	a := harness.Install(t, harness.WithServeArgs("--no-worker"))
	require.NoError(t, os.Mkdir(a.Data, 0o700))
	require.NoError(t, unix.Mount("tmpfs", a.Data, "tmpfs", 0, "size=1m,mode=0700"), "this test needs root")
	t.Cleanup(func() { assert.NoError(t, unix.Unmount(a.Data, unix.MNT_DETACH)) })
	a.Restart()

	assertAppendsSurviveAFullDisk(t, a, a.Create(api.NewSession{}), func() {
		require.NoError(t, unix.Mount("", a.Data, "", unix.MS_REMOUNT, "size=16m"))
	})
}
