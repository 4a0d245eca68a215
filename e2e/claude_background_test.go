//go:build heavy

package e2e_test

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

// listeningApp is a server with nothing in its name to say so.
const listeningApp = `require("net").createServer().listen(0, "127.0.0.1")`

// assertStaysCancelled waits for Claude to be woken after a cancel, and checks that nothing comes of it.
func (h hookedAgent) assertStaysCancelled() {
	h.t.Helper()
	h.a.Await("Claude to be woken", func() bool {
		return len(h.Events("turn.finished")) > 1 || h.showsPause()
	})
	assert.Contains(h.t, h.a.Run("wait", h.ID).Stderr, "the turn was cancelled")
	for _, finished := range harness.Payloads[api.WorkFinished](h.Session) {
		assert.Equal(h.t, api.OutcomeCancelled, finished.Outcome)
	}
	h.a.Model.Otherwise(func(model.Request) model.Reply { return model.Say("resumed") })
	h.deliver("go on")
	h.a.MustRun("wait", h.ID)
	assert.True(h.t, h.a.Model.LastRequest().Has("task-notification"), "the model learns what became of its task")
}

func (h hookedAgent) showsPause() bool {
	return strings.Contains(h.Tmux().Screen(), "Andon: the work was cancelled")
}

func TestRealClaudeStaysCancelledWhenItsBackgroundCommandEnds(t *testing.T) {
	h := startHooked(t, "claude", nil)
	h.a.WriteFile(h.Path("test.sh"), untilGo)
	h.runInBackground("sh test.sh")
	h.a.Model.Otherwise(func(model.Request) model.Reply { return model.Say("woken") })
	h.a.MustRun("cancel", h.ID)
	h.a.WriteFile(h.Path("go"), "")
	h.assertStaysCancelled()
}

func TestRealClaudesSubagentOutlastsAClearAndStopsAtACancel(t *testing.T) {
	h := startHooked(t, "claude", nil)
	h.delegate(func(model.Request) model.Reply { return model.Reply{Hang: true} })
	h.a.Model.AwaitHeld()
	h.deliver("/clear")
	require.Equal(t, api.Working, h.Now().Status)
	assert.Contains(t, h.a.MustRun("cancel", h.ID), "cancelled")
	h.a.Await("the sub-agent to hang up", func() bool { return h.a.Model.Held() == 0 })
	assert.Contains(t, h.a.Run("wait", h.ID).Stderr, "the turn was cancelled")
}

func TestRealClaudesBackgroundCommandOutlastsAClear(t *testing.T) {
	h := startHooked(t, "claude", nil)
	h.a.WriteFile(h.Path("convert.sh"), untilGo)
	h.runInBackground("sh convert.sh dev")
	h.deliver("/clear")
	require.Equal(t, api.Working, h.Now().Status)
	h.a.Model.Reply("it has ended")
	h.a.WriteFile(h.Path("go"), "")
	h.assertFinishedOnce()
}

func TestRealClaudesWorkIsFinishedWhileAnUnknownCommandListens(t *testing.T) {
	h := startHooked(t, "claude", nil)
	h.a.WriteFile(h.Path("app.js"), listeningApp)
	h.runInBackground(`NAME='my app' node app.js 2>&1 | tee "app.log"`)
	h.assertFinishedOnce()
}

func TestRealAgentsCancelWaitsForACompactionToStop(t *testing.T) {
	withEachHookedAgent(t, nil, func(h hookedAgent) {
		h.turn("first")
		h.a.Model.Script(model.Reply{Hang: true})
		h.deliver("/compact")
		h.a.Model.AwaitHeld()
		h.AwaitStatus(api.Working)
		assert.Contains(h.t, h.a.MustRun("cancel", h.ID), "interrupted between turns")
		assert.Equal(h.t, api.Idle, h.Now().Status)
	})
}

func TestRealClaudeAdapterStaysCancelledWhenItsBackgroundCommandEnds(t *testing.T) {
	c := startClaudeAdapter(t)
	c.a.WriteFile(c.Path("test.sh"), untilGo)
	c.a.Model.Script(model.Call("Bash", model.Input{"command": "sh test.sh", "run_in_background": true}), model.Say("it runs"))
	c.send("test")
	c.approve(c.asks())
	c.Await("say that it runs", func(api.Session) bool { return slices.Contains(c.said(), "it runs") })
	c.a.Model.Otherwise(func(model.Request) model.Reply { return model.Say("woken") })
	c.cancel()
	c.ends(api.OutcomeCancelled)
	c.a.WriteFile(c.Path("go"), "")
	c.ends(api.OutcomeCancelled)
	c.send("go on")
	c.ends(api.OutcomeCompleted)
}

func TestRealClaudesWorkIsFinishedOnceItIsToldToStopAnEndlessCommand(t *testing.T) {
	h := startHooked(t, "claude", nil)
	h.a.WriteFile(h.Path("convert.sh"), untilGo)
	h.runInBackground("sh convert.sh")
	id := regexp.MustCompile(`ID: (\w+)`).FindStringSubmatch(h.a.Model.LastRequest().Last(model.ToolResult))
	require.NotNil(t, id)
	h.a.Model.Script(model.Call("TaskStop", model.Input{"task_id": id[1]}))
	h.a.Model.Otherwise(func(model.Request) model.Reply { return model.Say("stopped") })
	h.deliver("stop that command")
	h.assertFinishedOnce()
}

func TestRealCodexsWorkFinishesAfterAClearDuringASubagent(t *testing.T) {
	h := startHooked(t, "codex", nil)
	h.delegate(func(model.Request) model.Reply { return model.Held("all", " done") })
	h.a.Model.AwaitHeld()
	h.deliver("/clear")
	h.deliver("hello")
	if h.a.Model.Held() > 0 {
		h.a.Model.Release()
	}
	h.a.MustRun("wait", h.ID)
}
