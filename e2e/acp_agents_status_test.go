//go:build heavy

package e2e_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
	"github.com/andon/andon/e2e/harness"
)

const subAgentTask = "the sub-agent's task"

// delegate has the agent start a background sub-agent, which asks to run a command, and end its own reply.
func (c *acpChat) delegate(start model.Reply, run func(string) model.Reply, command string) api.Request {
	c.t.Helper()
	before := len(c.said())
	c.a.Model.Otherwise(func(request model.Request) model.Reply {
		isSubAgent := slices.ContainsFunc(request.Texts(model.User), func(text string) bool { return strings.Contains(text, subAgentTask) }) && !request.Has("the main task")
		switch {
		case isSubAgent && len(request.Texts(model.ToolResult)) == 0:
			return run(command)
		case isSubAgent:
			return model.Say("result of " + command)
		case request.Has("result of " + command):
			return model.Say("all done")
		}
		return model.Say("delegated")
	})
	c.a.Model.Script(start)
	c.send("the main task")
	request := c.asksFor(api.SubjectCommand, command)
	c.Await("end its reply", func(api.Session) bool { return slices.Contains(c.said()[before:], "delegated") })
	return request
}

func (c *acpChat) waitsForItsSubAgent(start model.Reply, run func(string) model.Reply) {
	c.approve(c.delegate(start, run, "touch helped"))
	c.ends(api.OutcomeCompleted)
	assert.Equal(c.t, "all done", c.lastSaid())
	assert.FileExists(c.t, c.Path("helped"))
	assert.Len(c.t, c.AwaitEvents("work.finished", 1), 1)

	c.t.Log("a cancel ends the sub-agent too")
	c.delegate(start, run, "touch never")
	c.cancel()
	c.ends(api.OutcomeCancelled)
	assert.Empty(c.t, c.AwaitStatus(api.Idle).Waiting)
	c.a.Model.Otherwise(nil)
}

func (c *acpChat) takesAnUnknownCommandAsText() {
	c.a.Model.Reply("so it is")
	c.send("/checkout is broken")
	c.ends(api.OutcomeCompleted)
	require.Equal(c.t, "so it is", c.lastSaid())
	assert.True(c.t, c.a.Model.LastRequest().Has("/checkout is broken"))
}

func (c *acpChat) compactsAndRetries() {
	c.a.Model.Script(model.Fail(500, "on fire"), model.Say("recovered"))
	c.send("try twice")
	c.ends(api.OutcomeCompleted)
	assert.Equal(c.t, "recovered", c.lastSaid())

	c.a.Model.Otherwise(func(model.Request) model.Reply { return model.Say(model.SideText) })
	c.send("/compact")
	c.ends(api.OutcomeCompleted)
	c.a.Model.Otherwise(nil)
	c.a.Model.Reply("shorter")
	c.send("go on")
	c.ends(api.OutcomeCompleted)
	assert.True(c.t, c.a.Model.LastRequest().Has(model.SideText), "the model has the summary")
}

func TestRealClaudeAdapterWorkIsNotFinishedWhileASubAgentRuns(t *testing.T) {
	start := model.Call("Agent", model.Input{"description": "Help", "prompt": subAgentTask, "subagent_type": "general-purpose"})
	startClaudeAdapter(t).waitsForItsSubAgent(start, adapterBash)
}

func TestRealClaudeAdapterIsFinishedWithAServerRunningAndWorksWhenThatWakesIt(t *testing.T) {
	c := startClaudeAdapter(t)
	c.a.WriteFile(c.Path("app.js"), listeningApp+`; setInterval(() => require("fs").existsSync("quit") && process.exit(), 100)`)
	server := model.Call("Bash", model.Input{"command": "node app.js", "run_in_background": true})
	c.a.Model.Script(server, model.Say("serving"), model.Reply{Hang: true, Text: []string{"it quit"}})
	c.send("serve")
	c.approve(c.asks())
	c.ends(api.OutcomeCompleted)

	c.a.WriteFile(c.Path("quit"), "")
	c.a.Model.AwaitHeld()
	assert.False(t, c.AwaitStatus(api.Working).Finished)
	c.a.Model.Release()
	c.ends(api.OutcomeCompleted)
	assert.Equal(t, "it quit", c.lastSaid())
}

func TestRealClaudeAdapterWaitsForABuildInTheBackgroundAndTakesMessagesMeanwhile(t *testing.T) {
	c := startClaudeAdapter(t)
	build := func(gate string) model.Reply {
		return model.Call("Bash", model.Input{"command": "echo build; until [ -e " + gate + " ]; do sleep 0.1; done", "run_in_background": true})
	}
	awaitSaid := func(text string) {
		c.Await("say "+text, func(api.Session) bool { return slices.Contains(c.said(), text) })
	}
	c.a.Model.Script(build("built"), model.Say("building"), model.Say("not yet"), model.Say("it is built"))
	c.send("build")
	c.approve(c.asks())
	awaitSaid("building")
	c.send("is it done?")
	awaitSaid("not yet")
	c.a.WriteFile(c.Path("built"), "")
	c.ends(api.OutcomeCompleted)
	assert.Equal(t, "it is built", c.lastSaid())
	assert.Len(t, c.Events("turn.finished"), 1)

	c.a.Model.Script(build("never"), model.Say("building again"))
	c.send("again")
	c.approve(c.asks())
	awaitSaid("building again")
	c.cancel()
	c.ends(api.OutcomeCancelled)
}

func TestRealClaudeAdapterTellsCommandsFromText(t *testing.T) {
	c := startClaudeAdapter(t)
	c.takesAnUnknownCommandAsText()
	c.compactsAndRetries()
}

func TestRealOpenCodeWorkIsNotFinishedWhileASubAgentRuns(t *testing.T) {
	c := openACP(t, startOpenCode(t), api.NewSession{Agent: "opencode", Env: map[string]string{"OPENCODE_EXPERIMENTAL_BACKGROUND_SUBAGENTS": "true"}})
	start := model.Call("task", model.Input{"description": "Help", "prompt": subAgentTask, "subagent_type": "general", "background": true})
	c.waitsForItsSubAgent(start, openCodeBash)
}

func TestRealOpenCodeTellsCommandsFromText(t *testing.T) {
	c := openACP(t, startOpenCode(t), api.NewSession{Agent: "opencode"})
	c.takesAnUnknownCommandAsText()
	c.compactsAndRetries()
}

// openCodeNagger is a user's plugin that prompts the session again when it first goes idle.
const openCodeNagger = `
let nagged = false;
export const Nagger = async ({ client }) => ({
  event: async ({ event: { type, properties } }) => {
    if (type !== "session.idle" || nagged) return;
    nagged = true;
    await client.session.prompt({ path: { id: properties.sessionID }, body: { parts: [{ type: "text", text: "go on" }] } });
  },
});
`

func TestRealOpenCodeTurnFailsIfWhatAPluginContinuesItWithFails(t *testing.T) {
	a := startOpenCode(t)
	a.WriteFile(a.Home+"/.config/opencode/plugin/nagger.js", openCodeNagger)
	c := openACP(t, a, api.NewSession{Agent: "opencode"})
	a.Model.Script(model.Say("half"), model.Fail(400, "no such luck"))
	c.send("work")
	failed := c.Await("fail", func(now api.Session) bool { return now.LastTurn != nil && now.LastTurn.Outcome == api.OutcomeFailed })
	assert.Contains(t, failed.LastTurn.Error, "no such luck")
}

func TestRealGeminiTellsCommandsFromText(t *testing.T) {
	c := openACP(t, startGemini(t), api.NewSession{Agent: "gemini", Settings: api.Settings{Model: "gemini-2.5-pro"}})
	c.takesAnUnknownCommandAsText()
	c.send("/memory list")
	c.ends(api.OutcomeCompleted)
	assert.Len(t, c.a.Model.Requests(), 1)
	assert.Len(t, harness.Payloads[api.TurnFinished](c.Session), 2)
}
