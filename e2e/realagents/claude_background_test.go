//go:build heavy

package realagents

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
	"github.com/andon/andon/e2e/harness"
)

// untilGo is a script that ends once there is a file named go.
const untilGo = "until [ -e go ]; do sleep 0.1; done\n"

// listeningApp is a server whose command line does not reveal that it is one.
const listeningApp = `require("net").createServer().listen(0, "127.0.0.1")`

// assertStaysCancelled waits until a background task wakes Claude after a cancel, and checks that Claude does no more work.
func (h hookedAgent) assertStaysCancelled() {
	h.T.Helper()
	h.Andon.Await("Claude to be woken", func() bool {
		return len(h.Events("turn.finished")) > 1 || h.showsPause()
	})
	assert.Contains(h.T, h.Andon.Run("wait", h.ID).Stderr, "the turn was cancelled")
	for _, finished := range harness.Payloads[api.WorkFinished](h.Session) {
		assert.Equal(h.T, api.OutcomeCancelled, finished.Outcome)
	}
	h.Andon.Model.Otherwise(func(model.Request) model.Reply { return model.Say("resumed") })
	h.Deliver("go on")
	h.Andon.MustRun("wait", h.ID)
	assert.True(h.T, h.Andon.Model.LastRequest().Has("task-notification"), "the model learns what became of its task")
}

func (h hookedAgent) showsPause() bool {
	return strings.Contains(h.Tmux().Screen(), "Andon: the work was cancelled")
}

func TestRealClaudeStaysCancelledWhenItsBackgroundCommandEnds(t *testing.T) {
	h := startHooked(t, "claude", nil)
	h.Andon.WriteFile(h.Path("test.sh"), untilGo)
	h.runInBackground("sh test.sh")
	h.Andon.Model.Otherwise(func(model.Request) model.Reply { return model.Say("woken") })
	h.Andon.MustRun("cancel", h.ID)
	h.Andon.WriteFile(h.Path("go"), "")
	h.assertStaysCancelled()
}

func TestRealClaudesSubagentSurvivesAClearAndStopsAtACancel(t *testing.T) {
	h := startHooked(t, "claude", nil)
	h.delegate(func(model.Request) model.Reply { return model.Reply{Hang: true} })
	h.Andon.Model.AwaitHeld()
	h.Deliver("/clear")
	require.Equal(t, api.Working, h.Get().Status)
	assert.Contains(t, h.Andon.MustRun("cancel", h.ID), "cancelled")
	h.Andon.Await("the sub-agent to hang up", func() bool { return h.Andon.Model.Held() == 0 })
	assert.Contains(t, h.Andon.Run("wait", h.ID).Stderr, "the turn was cancelled")
}

func TestRealClaudesBackgroundCommandOutlastsAClear(t *testing.T) {
	h := startHooked(t, "claude", nil)
	h.Andon.WriteFile(h.Path("convert.sh"), untilGo)
	h.runInBackground("sh convert.sh dev")
	h.Deliver("/clear")
	require.Equal(t, api.Working, h.Get().Status)
	h.Andon.Model.Reply("it has ended")
	h.Andon.WriteFile(h.Path("go"), "")
	h.assertFinishedOnce()
}

func TestRealClaudesWorkIsFinishedWhileAnUnknownCommandListens(t *testing.T) {
	h := startHooked(t, "claude", nil)
	h.Andon.WriteFile(h.Path("app.js"), listeningApp)
	h.runInBackground(`NAME='my app' node app.js 2>&1 | tee "app.log"`)
	h.assertFinishedOnce()
}

func TestRealAgentsCancelWaitsForACompactionToStop(t *testing.T) {
	withEachHookedAgent(t, nil, func(h hookedAgent) {
		h.RunTurn("first")
		h.Andon.Model.Script(model.Reply{Hang: true})
		h.Deliver("/compact")
		h.Andon.Model.AwaitHeld()
		h.AwaitStatus(api.Working)
		assert.Contains(h.T, h.Andon.MustRun("cancel", h.ID), "interrupted between turns")
		assert.Equal(h.T, api.Idle, h.Get().Status)
	})
}

func TestRealClaudeAdapterStaysCancelledWhenItsBackgroundCommandEnds(t *testing.T) {
	c := startClaudeAdapter(t)
	c.Andon.WriteFile(c.Path("test.sh"), untilGo)
	c.Andon.Model.Script(model.Call("Bash", model.Input{"command": "sh test.sh", "run_in_background": true}), model.Say("it runs"))
	c.Send("test")
	c.Approve(c.AwaitApproval())
	c.Await("say that it runs", func(api.Session) bool { return slices.Contains(c.Replies(), "it runs") })
	c.Andon.Model.Otherwise(func(model.Request) model.Reply { return model.Say("woken") })
	c.Cancel()
	c.AwaitTurn(api.OutcomeCancelled)
	c.Andon.WriteFile(c.Path("go"), "")
	c.AwaitTurn(api.OutcomeCancelled)
	c.Send("go on")
	c.AwaitTurn(api.OutcomeCompleted)
}

func TestRealClaudesWorkIsFinishedOnceItIsToldToStopAnEndlessCommand(t *testing.T) {
	h := startHooked(t, "claude", nil)
	h.Andon.WriteFile(h.Path("convert.sh"), untilGo)
	h.runInBackground("sh convert.sh")
	id := regexp.MustCompile(`ID: (\w+)`).FindStringSubmatch(h.Andon.Model.LastRequest().Last(model.ToolResult))
	require.NotNil(t, id)
	h.Andon.Model.Script(model.Call("TaskStop", model.Input{"task_id": id[1]}))
	h.Andon.Model.Otherwise(func(model.Request) model.Reply { return model.Say("stopped") })
	h.Deliver("stop that command")
	h.assertFinishedOnce()
}

func TestRealCodexsWorkFinishesAfterAClearDuringASubagent(t *testing.T) {
	h := startHooked(t, "codex", nil)
	h.delegate(func(model.Request) model.Reply { return model.Held("all", " done") })
	h.Andon.Model.AwaitHeld()
	h.Deliver("/clear")
	h.Deliver("hello")
	if h.Andon.Model.Held() > 0 {
		h.Andon.Model.Release()
	}
	h.Andon.MustRun("wait", h.ID)
}
