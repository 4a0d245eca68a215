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

// MicroVM gives the microvm runtime's table for a config file, with any more lines of it: real QEMU,
// emulating, and an image with busybox and git. The first call on a machine makes them. It needs no root.
func MicroVM(t *testing.T, more ...string) string {
	t.Helper()
	root, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	require.NoError(t, err)
	script := exec.Command(filepath.Join(strings.TrimSpace(string(root)), "scripts/rigs/microvm"))
	script.Env, script.Stderr = append(os.Environ(), "XDG_CACHE_HOME="+filepath.Dir(cache)), os.Stderr
	output, err := script.Output()
	require.NoError(t, err)
	folder := strings.TrimSpace(string(output))
	return fmt.Sprintf("[runtimes.microvm]\nqemu = %q\nimage = %q\naccelerator = \"tcg\"\nmemory_mib = 384\ncpus = 1\ndisk_gib = 1\n%s\n",
		filepath.Join(folder, "qemu"), filepath.Join(folder, "image"), strings.Join(more, "\n"))
}

// Machines gives the pids of the hypervisors that run for a data folder.
func Machines(dataDir string) (pids []string) {
	environments, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, path := range environments {
		if environment, _ := os.ReadFile(path); strings.Contains(string(environment), "ANDON_HOLD="+filepath.Join(dataDir, "boxes/microvm")) {
			pids = append(pids, filepath.Base(filepath.Dir(path)))
		}
	}
	return pids
}
