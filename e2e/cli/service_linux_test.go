//go:build heavy

package cli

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

func TestAnAgentOutlivesEveryEndOfTheSystemdService(t *testing.T) {
	a := harness.Install(t)
	systemctl := harness.StartSystemd(t, a)
	a.WriteFile(a.Path("home/.bash_profile"), "export FROM=login\n")
	// Only the installing shell can find the agent, in a folder whose name needs every kind of quoting.
	agent := harness.WriteScript(t, a, `it's "a" \ $x %h/agent`, `echo "pid $$ $FROM"; while read -r line; do echo "$line to $$"; done`)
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
		"restart": func() { systemctl("restart", "andon") },
		"stop": func() {
			systemctl("stop", "andon")
			systemctl("start", "andon")
		},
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
