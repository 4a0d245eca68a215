//go:build heavy

package e2e_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

// ownSystemd runs a user's systemd in mount and cgroup namespaces and a cgroup of its own, until its stdin ends.
const ownSystemd = `
mount -t tmpfs none /run && mkdir -p /run/systemd/system
mount -t cgroup2 none /sys/fs/cgroup
group=/sys/fs/cgroup/andon-test-$$
mkdir $group
sh -c 'echo $$ > $0/cgroup.procs && exec systemd --user' $group </dev/null &
cat
kill $! && wait
echo 1 > $group/cgroup.kill
until find $group -depth -type d -delete 2>/dev/null; do sleep 0.05; done`

func startSystemd(t *testing.T, a *harness.Andon) (systemctl func(...string) string) {
	t.Helper()
	require.NoError(t, os.Mkdir(a.Path("run"), 0o700))
	a.Env = append(a.Env, "XDG_RUNTIME_DIR="+a.Path("run"))
	cmd := a.Program("unshare", "--mount", "--cgroup", "sh", "-ec", ownSystemd)
	// As at a login, it has nothing of the shell's.
	cmd.Env = []string{"PATH=/usr/bin:/bin:/lib/systemd", "SHELL=/bin/bash", "HOME=" + a.Home, "XDG_RUNTIME_DIR=" + a.Path("run")}
	stdin, err := cmd.StdinPipe()
	require.NoError(t, err)
	manager := a.Spawn(cmd)
	t.Cleanup(func() {
		stdin.Close()
		assert.Zero(t, manager.Wait().Code, manager.Stderr())
	})
	try := func(args ...string) harness.Result {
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

func TestAnAgentOutlivesEveryEndOfTheSystemdService(t *testing.T) {
	a := harness.Install(t)
	systemctl := startSystemd(t, a)
	a.WriteFile(a.Path("home/.bash_profile"), "export FROM=login\n")
	// Only the installing shell can find the agent, in a folder whose name needs every kind of quoting.
	agent := writeScript(t, a, `it's "a" \ $x %h/agent`, `echo "pid $$ $FROM"; while read -r line; do echo "$line to $$"; done`)
	a.Env = append(a.Env, "PATH="+filepath.Dir(agent)+":"+os.Getenv("PATH"))
	a.MustRun("--no-open")
	awaitService := func(before int) {
		a.Await("the service's core", func() bool {
			pid := a.CoreFile().PID
			return pid != before && strconv.Itoa(pid) == systemctl("show", "--value", "--property=MainPID", "andon") && a.Run("ls").Code == 0
		})
		a.Connect()
	}
	background := a.CoreFile().PID

	assert.Contains(t, a.MustRun("service", "install"), "~/.config/systemd/user/andon.service")

	awaitService(background)
	assert.Equal(t, "enabled", systemctl("is-enabled", "andon"))
	s := a.Session(a.MustRun("new", "--", "agent"))
	pid := strings.Fields(s.AwaitOutput(" login"))[1]
	assert.Contains(t, a.ReadFile("/proc/"+pid+"/cgroup"), "/andon.service\n", "the agent must be in the unit for this to prove anything")
	for name, end := range map[string]func(){
		"restart":   func() { systemctl("restart", "andon") },
		"stop":      func() { systemctl("stop", "andon"); systemctl("start", "andon") },
		"crash":     func() { require.NoError(t, syscall.Kill(a.CoreFile().PID, syscall.SIGKILL)) },
		"reinstall": func() { a.MustRun("service", "install") },
	} {
		before := a.CoreFile().PID
		end()
		awaitService(before)
		s.AwaitRunning()
		a.MustRun("send", s.ID, name)
		s.AwaitOutput(name + " to " + pid)
	}

	a.MustRun("service", "remove")
	assert.NoFileExists(t, a.Path("home/.config/systemd/user/andon.service"))
	assert.Contains(t, a.Run("ls").Stderr, "not running")
	a.Restart()
	a.MustRun("send", s.ID, "removal")
	s.AwaitOutput("removal to " + pid)
	assert.Equal(t, api.Stopped, s.Stop().EndReason)
}
