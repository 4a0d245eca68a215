package harness

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// systemdScript runs systemd --user in its own mount namespace, cgroup namespace and cgroup, until its standard input closes.
const systemdScript = `
mount -t tmpfs none /run && mkdir -p /run/systemd/system
mount -t cgroup2 none /sys/fs/cgroup
group=/sys/fs/cgroup/andon-test-$$
mkdir $group
sh -c 'echo $$ > $0/cgroup.procs && exec systemd --user' $group </dev/null &
cat
kill $! && wait
echo 1 > $group/cgroup.kill
until find $group -depth -type d -delete 2>/dev/null; do sleep 0.05; done`

// StartSystemd starts a private systemd for the installation's user, and returns a function that runs systemctl on it.
// It needs root.
func StartSystemd(t *testing.T, a *Andon) (systemctl func(...string) string) {
	t.Helper()
	require.NoError(t, os.Mkdir(a.Path("run"), 0o700))
	a.Env = append(a.Env, "XDG_RUNTIME_DIR="+a.Path("run"))
	cmd := a.Program("unshare", "--mount", "--cgroup", "sh", "-ec", systemdScript)
	// As at a real login, systemd gets none of the shell's variables.
	cmd.Env = []string{"PATH=/usr/bin:/bin:/lib/systemd", "SHELL=/bin/bash", "HOME=" + a.Home, "XDG_RUNTIME_DIR=" + a.Path("run")}
	stdin, err := cmd.StdinPipe()
	require.NoError(t, err)
	manager := a.Spawn(cmd)
	t.Cleanup(func() {
		stdin.Close()
		assert.Zero(t, manager.Wait().Code, manager.Stderr())
	})
	try := func(args ...string) Result {
		return a.Spawn(a.Program("systemctl", append([]string{"--user"}, args...)...)).Wait()
	}
	a.Await("systemd", func() bool {
		require.False(t, manager.Exited(), manager.Stderr())
		return try("is-active", "default.target").Code == 0
	})
	return func(args ...string) string {
		result := try(args...)
		require.Zero(t, result.Code, result.Stderr)
		return strings.TrimSpace(result.Stdout)
	}
}
