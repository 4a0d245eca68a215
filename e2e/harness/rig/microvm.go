package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// MicroVM returns the microvm runtime's table for a config file, with any extra lines. It uses real QEMU without
// hardware acceleration, and an image with busybox and git. The first call on a machine builds them. It needs no root.
func MicroVM(t *testing.T, more ...string) string {
	t.Helper()
	script := exec.Command(scriptPath(t, "rigs/microvm"))
	script.Env = append(os.Environ(), "XDG_CACHE_HOME="+filepath.Dir(cache))
	script.Stderr = os.Stderr
	output, err := script.Output()
	require.NoError(t, err)
	folder := strings.TrimSpace(string(output))
	return fmt.Sprintf("[runtimes.microvm]\nqemu = %q\nimage = %q\naccelerator = \"tcg\"\nmemory_mib = 384\ncpus = 1\ndisk_gib = 1\n%s\n",
		filepath.Join(folder, "qemu"), filepath.Join(folder, "image"), strings.Join(more, "\n"))
}

// Machines returns the process ids of the hypervisors that are running for a data folder.
func Machines(dataDir string) (pids []string) {
	environments, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, path := range environments {
		if environment, _ := os.ReadFile(path); strings.Contains(string(environment), "ANDON_HOLD="+filepath.Join(dataDir, "boxes/microvm")) {
			pids = append(pids, filepath.Base(filepath.Dir(path)))
		}
	}
	return pids
}
