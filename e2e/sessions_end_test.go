package e2e_test

import (
	"io/fs"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

func parsePID(t *testing.T, text string) int {
	t.Helper()
	return got(strconv.Atoi(strings.TrimSpace(text)))(t)
}

func isAlive(pid int) bool {
	status, err := (&process.Process{Pid: int32(pid)}).Status()
	return err == nil && !slices.Contains(status, process.Zombie)
}

// family lists a process and all that are under it.
func family(t *testing.T, root int) []int {
	t.Helper()
	children := map[int][]int{}
	for _, pid := range got(process.Pids())(t) {
		if parent, err := (&process.Process{Pid: pid}).Ppid(); err == nil {
			children[int(parent)] = append(children[int(parent)], int(pid))
		}
	}
	found := []int{root}
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
	}
	return found
}

func processesOf(t *testing.T, s *harness.Session) []int {
	t.Helper()
	return family(t, parsePID(t, s.Tmux().Format("#{pid}")))
}

// assertAllEnded also kills the survivors, which a failing test would otherwise leave running.
func assertAllEnded(t *testing.T, pids []int) {
	t.Helper()
	for _, pid := range pids {
		command, _ := (&process.Process{Pid: int32(pid)}).Cmdline()
		if !assert.False(t, isAlive(pid), "%s still runs", command) {
			assert.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
		}
	}
}

// assertNoPlumbingLeft looks for the core's children, and for sockets and FIFOs.
func assertNoPlumbingLeft(t *testing.T, a *harness.Andon) {
	t.Helper()
	a.Await("the core to have no child", func() bool { return len(family(t, a.Core().PID())) == 1 })
	require.NoError(t, filepath.WalkDir(a.Data, func(path string, entry fs.DirEntry, err error) error {
		if err == nil {
			assert.Zero(t, entry.Type()&(fs.ModeSocket|fs.ModeNamedPipe), path)
		}
		return err
	}))
}

func TestStopLeavesNoProcess(t *testing.T) {
	a := harness.Start(t)
	s := a.Puppet("-ignore", "INT,TERM,HUP", "-signals", a.Path("signals"), "-daemon", a.Path("daemon"))
	s.Watch()
	pids := append(processesOf(t, s), parsePID(t, a.ReadFile(a.Path("daemon"))))

	ended := s.Stop()

	assert.Equal(t, api.Stopped, ended.EndReason)
	assert.Contains(t, a.ReadFile(a.Path("signals")), "SIGTERM", "it is asked before it is killed")
	assertAllEnded(t, pids)
	assertNoPlumbingLeft(t, a)
}

func TestStopEndsAShellsBackgroundAndSuspendedJobs(t *testing.T) {
	a := harness.Start(t)
	s := a.Shell()
	s.Type("nohup sleep 600 & disown; sleep 601 & kill -STOP $!; echo jobs$((1+1))\r")
	s.AwaitOutput("jobs2")
	pids := processesOf(t, s)

	s.Stop()

	assertAllEnded(t, pids)
}

func TestAProgramThatExitsTakesItsDaemonWithIt(t *testing.T) {
	a := harness.Start(t)
	a.Puppet("-daemon", a.Path("daemon"), "-exit", "0").AwaitStatus(api.Ended)
	assertAllEnded(t, []int{parsePID(t, a.ReadFile(a.Path("daemon")))})
}

func TestAKilledHolderLeavesNoProcess(t *testing.T) {
	a := harness.Start(t)
	s := running(a, scripted(`trap '' HUP; nohup sleep 600 >/dev/null 2>&1 & exec "$1" -ignore TERM,HUP`, harness.PuppetPath(t)))
	s.AwaitOutput("ready")
	pids := processesOf(t, s)

	require.NoError(t, syscall.Kill(parsePID(t, s.Tmux().Format("#{pane_pid}")), syscall.SIGKILL))

	assert.Equal(t, api.Lost, s.AwaitStatus(api.Ended).EndReason)
	assertAllEnded(t, pids)
	assertNoPlumbingLeft(t, a)
	assert.Contains(t, s.Watch().Text(), "ready")
}

func TestEndingOneSessionFromOutsideSparesItsNamesake(t *testing.T) {
	a := harness.Start(t)
	start := func(title string) *harness.Session {
		s := running(a, api.NewSession{Title: title, Command: []string{harness.PuppetPath(t), "-record", a.Path(title)}})
		s.AwaitOutput("ready")
		return s
	}
	fix, namesake := start("fix"), start("fix-2")

	fix.Tmux().Run("kill-server")
	fix.AwaitStatus(api.Ended)
	assertRefused(t, a.Client.Input(a.Context(), fix.ID, api.Input{Keys: "stray"}), http.StatusConflict, api.CodeSessionEnded)
	got(a.Client.Remove(a.Context(), fix.ID, api.RemoveOptions{}))(t)

	namesake.Type(".")
	a.Await("the key", func() bool { return a.ReadFile(a.Path("fix-2")) != "" })
	assert.Equal(t, ".", a.ReadFile(a.Path("fix-2")))
	assert.DirExists(t, namesake.Path(""))
}

func TestAnEndedSessionKeepsItsLastScreenAndExitCode(t *testing.T) {
	a := harness.Start(t)
	s := a.Puppet("-wait", "-lines", "3000", "-exit", "42")
	live := s.Watch()
	s.Type("go")
	assert.Equal(t, api.Exit{Code: new(42)}, got(live.AwaitEnd())(t))
	assert.Contains(t, live.Text(), "line 3000\r\ndone")

	a.Restart()
	late := s.Watch()

	assert.Equal(t, api.Exit{Code: new(42)}, got(late.AwaitEnd())(t))
	assert.Contains(t, late.Text(), "line 1001\r\n")
	assert.Contains(t, late.Text(), "line 3000\r\ndone")
	assert.Equal(t, new(42), s.Now().ExitCode)
}

func TestCtrlZDoesNotFreezeAProgramThatHasNoShell(t *testing.T) {
	a := harness.Start(t)
	s := running(a, scripted(`echo ready; read line; exit 5`))
	s.Input(api.InputKeys, "C-z")
	s.Type("\r")
	assert.Equal(t, new(5), s.AwaitStatus(api.Ended).ExitCode)
}

func TestStopWorksWhenOutputIsSuspended(t *testing.T) {
	a := harness.Start(t)
	s := running(a, scripted(`while echo tick; do sleep 0.05; done`))
	s.Input(api.InputKeys, "C-s")
	assert.Equal(t, api.Stopped, s.Stop().EndReason)
}
