package harness

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// FillableDisk is a small tmpfs that a test can fill. Mounting one needs Linux, and root or a user namespace.
type FillableDisk struct{ Dir string }

// MountFillable creates a folder, and mounts a FillableDisk on it until the test ends.
func MountFillable(a *Andon, dir string, mebibytes int) FillableDisk {
	a.t.Helper()
	require.NoError(a.t, os.MkdirAll(dir, 0o700))
	output, err := exec.Command("mount", "-t", "tmpfs", "-o", fmt.Sprintf("size=%dm,mode=0700", mebibytes), "tmpfs", dir).CombinedOutput()
	require.NoError(a.t, err, "this test needs root, or `unshare -Urm`: %s", output)
	d := FillableDisk{dir}
	a.t.Cleanup(func() {
		assert.NoError(a.t, d.Free())
		if filepath.Clean(dir) == a.Data && len(tmuxSockets(a)) > 0 {
			stopSessions(a)
		}
		killLeftovers(a)
		assert.NoError(a.t, exec.Command("umount", "--lazy", dir).Run())
	})
	return d
}

func (d FillableDisk) filler() string { return filepath.Join(d.Dir, "filler") }

// Fill uses up all the space that is free now.
func (d FillableDisk) Fill() error {
	file, err := os.OpenFile(d.filler(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	block := make([]byte, 256<<10)
	for err == nil {
		_, err = file.Write(block)
	}
	if errors.Is(err, syscall.ENOSPC) {
		return nil
	}
	return err
}

// Free releases the space that Fill used.
func (d FillableDisk) Free() error { return os.RemoveAll(d.filler()) }
