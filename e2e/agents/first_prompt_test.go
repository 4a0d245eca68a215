package agents

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/chat"
)

func TestResumeDeliversThePromptOnceHoweverOftenTheStartFailed(t *testing.T) {
	a := harness.Start(t, harness.WithPi())
	harness.ConfigureRepo(a, `setup = 'test -e fixed'`)
	require.NoError(t, os.RemoveAll(a.Home+"/.pi"))
	s := a.Create(api.NewSession{Agent: "pi", Prompt: "the task"})
	require.Contains(t, s.AwaitStatus(api.Ended).Error, "then resume the session")

	a.WriteFile(s.Path("fixed"), "")
	harness.Must(a.Client.Resume(a.Context(), s.ID))(t)
	require.Contains(t, s.AwaitStatus(api.Ended).Error, "not logged in")

	require.NoError(t, model.SetUpPi(a.Home, a.Model.URL))
	a.Model.Reply("done")
	a.MustRun("resume", s.ID)
	a.MustRun("wait", "--timeout=1m", s.ID)
	assert.Equal(t, []string{"the task"}, a.Model.LastRequest().Texts(model.User))

	s.Stop()
	harness.Must(a.Client.Resume(a.Context(), s.ID))(t)
	messages := s.Snapshot().Messages
	require.Len(t, messages, 2)
	assert.Equal(t, api.MessageDelivered, messages[0].State, "a later resume does not repeat it")
}

func TestResumeDeliversThePromptToAProgramThatWasMissing(t *testing.T) {
	a := harness.Start(t)
	program := a.Path("reader")
	s := a.Create(api.NewSession{Command: []string{program}, Prompt: "the task"})
	require.Equal(t, api.Failed, s.AwaitStatus(api.Ended).EndReason)

	require.NoError(t, os.WriteFile(program, []byte("#!/bin/sh\necho ready; read line; echo \"got $line\"; read more\n"), 0o700))
	a.MustRun("resume", s.ID)

	s.AwaitOutput("got the task")
}

func TestResumeDeliversThePromptAfterAStopDuringSetupButNotAfterACancel(t *testing.T) {
	a := harness.Start(t, harness.WithACPStandIn())
	agents := a.ReadFile(a.Config)
	harness.ConfigureRepo(a, "setup = 'echo step$((1+1)); test -e fixed || read never'\n"+agents)
	interruptAndResume := func(command string) *chat.ACP {
		c := chat.NewACP(t, a, a.Create(api.NewSession{Agent: "standin", Prompt: "say the task"}))
		c.Watch().AwaitText("step2")
		a.MustRun(command, c.ID)
		c.AwaitStatus(api.Ended)
		a.WriteFile(c.Path("fixed"), "")
		c.Resume()
		c.Send("say more")
		a.MustRun("wait", c.ID)
		return c
	}

	assert.Equal(t, []string{"the task", "more"}, interruptAndResume("stop").Replies())
	assert.Equal(t, []string{"more"}, interruptAndResume("cancel").Replies())
}
