package sessions

import (
	"net/http"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

func TestStopLeavesNoProcess(t *testing.T) {
	a := harness.Start(t)
	s := a.Puppet("-ignore", "INT,TERM,HUP", "-signals", a.Path("signals"), "-daemon", a.Path("daemon"))
	s.Watch()
	pids := append(harness.ProcessesOf(t, s), harness.ParsePID(t, a.ReadFile(a.Path("daemon"))))

	ended := s.Stop()

	assert.Equal(t, api.Stopped, ended.EndReason)
	assert.Contains(t, a.ReadFile(a.Path("signals")), "SIGTERM", "it is asked before it is killed")
	harness.AssertAllEnded(t, pids)
	harness.AssertNoChildrenOrSockets(t, a)
}

func TestStopEndsAShellsBackgroundAndSuspendedJobs(t *testing.T) {
	a := harness.Start(t)
	s := a.Shell()
	s.Type("nohup sleep 600 & disown; sleep 601 & kill -STOP $!; echo jobs$((1+1))\r")
	s.AwaitOutput("jobs2")
	pids := harness.ProcessesOf(t, s)

	s.Stop()

	harness.AssertAllEnded(t, pids)
}

func TestADaemonIsEndedWhenTheProgramThatStartedItExits(t *testing.T) {
	a := harness.Start(t)
	a.Puppet("-daemon", a.Path("daemon"), "-exit", "0").AwaitStatus(api.Ended)
	harness.AssertAllEnded(t, []int{harness.ParsePID(t, a.ReadFile(a.Path("daemon")))})
}

func TestAKilledHolderLeavesNoProcess(t *testing.T) {
	a := harness.Start(t)
	s := harness.StartSession(a, harness.Script(`trap '' HUP; nohup sleep 600 >/dev/null 2>&1 & exec "$1" -ignore TERM,HUP`, harness.PuppetPath(t)))
	s.AwaitOutput("ready")
	pids := harness.ProcessesOf(t, s)

	require.NoError(t, syscall.Kill(harness.ParsePID(t, s.Tmux().Format("#{pane_pid}")), syscall.SIGKILL))

	assert.Equal(t, api.Lost, s.AwaitStatus(api.Ended).EndReason)
	harness.AssertAllEnded(t, pids)
	harness.AssertNoChildrenOrSockets(t, a)
	assert.Contains(t, s.Watch().Text(), "ready")
}

func TestKillingOneSessionsTmuxSparesASessionWithASimilarTitle(t *testing.T) {
	a := harness.Start(t)
	start := func(title string) *harness.Session {
		s := harness.StartSession(a, api.NewSession{Title: title, Command: []string{harness.PuppetPath(t), "-record", a.Path(title)}})
		s.AwaitOutput("ready")
		return s
	}
	fix := start("fix")
	similar := start("fix-2")

	fix.Tmux().Run("kill-server")
	fix.AwaitStatus(api.Ended)
	harness.AssertRefused(t, a.Client.Input(a.Context(), fix.ID, api.Input{Keys: "stray"}), http.StatusConflict, api.CodeSessionEnded)
	harness.Must(a.Client.Remove(a.Context(), fix.ID, api.RemoveOptions{}))(t)

	similar.Type(".")
	a.Await("the key", func() bool { return a.ReadFile(a.Path("fix-2")) != "" })
	assert.Equal(t, ".", a.ReadFile(a.Path("fix-2")))
	assert.DirExists(t, similar.Path(""))
}

func TestAnEndedSessionKeepsItsLastScreenAndExitCode(t *testing.T) {
	a := harness.Start(t)
	s := a.Puppet("-wait", "-lines", "3000", "-exit", "42")
	live := s.Watch()
	s.Type("go")
	assert.Equal(t, api.Exit{Code: new(42)}, harness.Must(live.AwaitEnd())(t))
	assert.Contains(t, live.Text(), "line 3000\r\ndone")

	a.Restart()
	late := s.Watch()

	assert.Equal(t, api.Exit{Code: new(42)}, harness.Must(late.AwaitEnd())(t))
	assert.Contains(t, late.Text(), "line 1001\r\n")
	assert.Contains(t, late.Text(), "line 3000\r\ndone")
	assert.Equal(t, new(42), s.Get().ExitCode)
}

func TestCtrlZDoesNotFreezeAProgramThatHasNoShell(t *testing.T) {
	a := harness.Start(t)
	s := harness.StartSession(a, harness.Script(`echo ready; read line; exit 5`))
	s.Input(api.InputKeys, "C-z")
	s.Type("\r")
	assert.Equal(t, new(5), s.AwaitStatus(api.Ended).ExitCode)
}

func TestStopWorksWhenOutputIsSuspended(t *testing.T) {
	a := harness.Start(t)
	s := harness.StartSession(a, harness.Script(`while echo tick; do sleep 0.05; done`))
	s.Input(api.InputKeys, "C-s")
	assert.Equal(t, api.Stopped, s.Stop().EndReason)
}
