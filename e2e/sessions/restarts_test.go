package sessions

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

func TestARestartKeepsTheProcessAndLosesNoOutput(t *testing.T) {
	for name, end := range map[string]func(*harness.Andon){"Ctrl-C": (*harness.Andon).Interrupt, "kill -9": (*harness.Andon).Kill} {
		t.Run(name, func(t *testing.T) {
			a := harness.Start(t)
			s := a.Puppet("-wait", "-lines", "200000")
			pids := harness.ProcessesOf(t, s)
			token := a.Token
			viewer := s.Watch()
			s.Type("go")
			viewer.AwaitText("line ")
			log := s.Events()

			end(a)
			s.Tmux().AwaitScreen("done")
			a.Restart()

			assert.Equal(t, token, a.Token)
			assert.Equal(t, pids, harness.ProcessesOf(t, s))
			assert.Equal(t, log, s.Events()[:len(log)])
			assert.Equal(t, "ready\r\n"+harness.NumberedLines("line %d", 1, 200000)+"done\r\n", s.AwaitOutput("done\r\n"))
			assert.Contains(t, s.Watch().Text(), "line 200000\r\ndone")
			s.Type(" on")
			s.AwaitTyped("go on")
		})
	}
}

func TestAProgramThatExitsWhileTheCoreIsDownKeepsItsScreenAndCode(t *testing.T) {
	a := harness.Start(t)
	s := harness.StartSession(a, harness.Script(`echo $$ > "$1"; echo ready; read go; echo last words; exit 9`, a.Path("pid")))
	s.AwaitOutput("ready")

	a.Kill()
	s.Tmux().Run("send-keys", "Enter")
	a.Await("the program to exit", func() bool { return !harness.IsAlive(harness.ParsePID(t, a.ReadFile(a.Path("pid")))) })
	a.Restart()

	ended := s.AwaitStatus(api.Ended)
	assert.Equal(t, api.Exited, ended.EndReason)
	assert.Equal(t, new(9), ended.ExitCode)
	assert.Contains(t, s.Watch().Text(), "last words")
	harness.AssertNoChildrenOrSockets(t, a)
}

func TestAfterARebootASessionIsLostAndResumable(t *testing.T) {
	a := harness.Start(t)
	s := a.Puppet("-echo")
	s.Type("before")
	s.AwaitOutput("before")
	a.WriteFile(s.Path("draft"), "unsaved")
	a.Kill()
	s.Tmux().Run("kill-server")

	a.Restart()
	newcomer := a.Puppet()

	assert.Equal(t, api.Lost, s.AwaitStatus(api.Ended).EndReason)
	assert.Contains(t, s.Watch().Text(), "before")
	harness.AssertRefused(t, a.Client.Input(a.Context(), s.ID, api.Input{Keys: "stray"}), http.StatusConflict, api.CodeSessionEnded)

	harness.Must(a.Client.Resume(a.Context(), s.ID))(t)
	s.AwaitRunning()
	s.AwaitOutput("beforeready")
	s.Type(" after")
	s.AwaitTyped("before after")
	assert.Equal(t, "unsaved", a.ReadFile(s.Path("draft")))
	assert.Empty(t, newcomer.Typed())
}

func TestSessionsWaitForAWorker(t *testing.T) {
	a := harness.Install(t)
	a.Restart("--no-worker")
	request := api.NewSession{Prompt: "echo $GIVEN$((1+1))", Env: map[string]string{"GIVEN": "step"}}
	waiting := a.Create(request)
	cancelled := a.Create(harness.Script(`touch "$1"`, a.Path("ran")))
	assert.Equal(t, api.Queued, waiting.Get().Status)
	harness.AssertRefused(t, a.Client.Input(a.Context(), waiting.ID, api.Input{Keys: "a"}), http.StatusConflict, "not_started")
	assert.Equal(t, api.Ended, harness.Must(a.Client.Cancel(a.Context(), cancelled.ID))(t).Status)

	a.Kill()
	a.Restart()

	waiting.AwaitRunning()
	waiting.AwaitOutput("step2")
	assert.Nil(t, cancelled.Get().Worktree)
	assert.NoFileExists(t, a.Path("ran"))
}

func TestSessionsOfASilentWorkerAreUnreachableUntilItIsBack(t *testing.T) {
	a := harness.Start(t)
	kept := a.Puppet()
	stopped := a.Puppet()
	pids := harness.ProcessesOf(t, stopped)
	a.Restart("--no-worker")

	harness.AssertRefused(t, a.Client.Input(a.Context(), kept.ID, api.Input{Keys: "a"}), http.StatusServiceUnavailable, "worker_unreachable")
	assert.Equal(t, http.StatusAccepted, a.Do(a.Request("POST", "/sessions/"+stopped.ID+"/stop", "")).Status)
	kept.AwaitStatus(api.Unreachable)
	require.False(t, harness.Must(a.Client.Workers(a.Context()))(t)[0].Online)
	harness.Must(a.Client.SendMessage(a.Context(), kept.ID, "held"))(t)

	a.Restart()

	kept.AwaitTyped("held\r")
	assert.Len(t, kept.Events("session.launched"), 1)
	assert.Equal(t, api.Stopped, stopped.AwaitStatus(api.Ended).EndReason)
	harness.AssertAllEnded(t, pids)
}
