//go:build heavy

package realagents

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/chat"
)

const subAgentTask = "the sub-agent's task"

// delegate makes the agent start a background sub-agent and then end its own reply.
// It returns the sub-agent's request to run the command.
func delegate(c *chat.ACP, start model.Reply, run func(string) model.Reply, command string) api.Request {
	c.T.Helper()
	before := len(c.Replies())
	c.Andon.Model.Otherwise(func(request model.Request) model.Reply {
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
	c.Andon.Model.Script(start)
	c.Send("the main task")
	request := c.AwaitApprovalOf(api.SubjectCommand, command)
	c.Await("end its reply", func(api.Session) bool { return slices.Contains(c.Replies()[before:], "delegated") })
	return request
}

func waitsForItsSubAgent(c *chat.ACP, start model.Reply, run func(string) model.Reply) {
	c.Approve(delegate(c, start, run, "touch helped"))
	c.AwaitTurn(api.OutcomeCompleted)
	assert.Equal(c.T, "all done", c.LastReply())
	assert.FileExists(c.T, c.Path("helped"))
	assert.Len(c.T, c.AwaitEvents("work.finished", 1), 1)

	c.T.Log("a cancel ends the sub-agent too")
	delegate(c, start, run, "touch never")
	c.Cancel()
	c.AwaitTurn(api.OutcomeCancelled)
	assert.Empty(c.T, c.AwaitStatus(api.Idle).Waiting)
	c.Andon.Model.Otherwise(nil)
}

func takesAnUnknownCommandAsText(c *chat.ACP) {
	c.Andon.Model.Reply("so it is")
	c.Send("/checkout is broken")
	c.AwaitTurn(api.OutcomeCompleted)
	require.Equal(c.T, "so it is", c.LastReply())
	assert.True(c.T, c.Andon.Model.LastRequest().Has("/checkout is broken"))
}

func compactsAndRetries(c *chat.ACP) {
	c.Andon.Model.Script(model.Fail(500, "on fire"), model.Say("recovered"))
	c.Send("try twice")
	c.AwaitTurn(api.OutcomeCompleted)
	assert.Equal(c.T, "recovered", c.LastReply())

	c.Andon.Model.Otherwise(func(model.Request) model.Reply { return model.Say(model.SideText) })
	c.Send("/compact")
	c.AwaitTurn(api.OutcomeCompleted)
	c.Andon.Model.Otherwise(nil)
	c.Andon.Model.Reply("shorter")
	c.Send("go on")
	c.AwaitTurn(api.OutcomeCompleted)
	assert.True(c.T, c.Andon.Model.LastRequest().Has(model.SideText), "the model has the summary")
}

func TestRealClaudeAdapterWorkIsNotFinishedWhileASubAgentRuns(t *testing.T) {
	start := model.Call("Agent", model.Input{"description": "Help", "prompt": subAgentTask, "subagent_type": "general-purpose"})
	waitsForItsSubAgent(startClaudeAdapter(t), start, adapterBash)
}

func TestRealClaudeAdapterFinishesWhileAServerRunsAndWorksAgainWhenTheServerExits(t *testing.T) {
	c := startClaudeAdapter(t)
	c.Andon.WriteFile(c.Path("app.js"), listeningApp+`; setInterval(() => require("fs").existsSync("quit") && process.exit(), 100)`)
	server := model.Call("Bash", model.Input{"command": "node app.js", "run_in_background": true})
	c.Andon.Model.Script(server, model.Say("serving"), model.Reply{Hang: true, Text: []string{"it quit"}})
	c.Send("serve")
	c.Approve(c.AwaitApproval())
	c.AwaitTurn(api.OutcomeCompleted)

	c.Andon.WriteFile(c.Path("quit"), "")
	c.Andon.Model.AwaitHeld()
	assert.False(t, c.AwaitStatus(api.Working).Finished)
	c.Andon.Model.Release()
	c.AwaitTurn(api.OutcomeCompleted)
	assert.Equal(t, "it quit", c.LastReply())
}

func TestRealClaudeAdapterWaitsForABuildInTheBackgroundAndTakesMessagesMeanwhile(t *testing.T) {
	c := startClaudeAdapter(t)
	build := func(gate string) model.Reply {
		return model.Call("Bash", model.Input{"command": "echo build; until [ -e " + gate + " ]; do sleep 0.1; done", "run_in_background": true})
	}
	awaitReply := func(text string) {
		c.Await("say "+text, func(api.Session) bool { return slices.Contains(c.Replies(), text) })
	}
	c.Andon.Model.Script(build("built"), model.Say("building"), model.Say("not yet"), model.Say("it is built"))
	c.Send("build")
	c.Approve(c.AwaitApproval())
	awaitReply("building")
	c.Send("is it done?")
	awaitReply("not yet")
	c.Andon.WriteFile(c.Path("built"), "")
	c.AwaitTurn(api.OutcomeCompleted)
	assert.Equal(t, "it is built", c.LastReply())
	assert.Len(t, c.Events("turn.finished"), 1)

	c.Andon.Model.Script(build("never"), model.Say("building again"))
	c.Send("again")
	c.Approve(c.AwaitApproval())
	awaitReply("building again")
	c.Cancel()
	c.AwaitTurn(api.OutcomeCancelled)
}

func TestRealClaudeAdapterDistinguishesSlashCommandsFromText(t *testing.T) {
	c := startClaudeAdapter(t)
	takesAnUnknownCommandAsText(c)
	compactsAndRetries(c)
}

func TestRealOpenCodeWorkIsNotFinishedWhileASubAgentRuns(t *testing.T) {
	c := chat.OpenACP(t, startOpenCode(t), api.NewSession{Agent: "opencode", Env: map[string]string{"OPENCODE_EXPERIMENTAL_BACKGROUND_SUBAGENTS": "true"}})
	start := model.Call("task", model.Input{"description": "Help", "prompt": subAgentTask, "subagent_type": "general", "background": true})
	waitsForItsSubAgent(c, start, openCodeBash)
}

func TestRealOpenCodeDistinguishesSlashCommandsFromText(t *testing.T) {
	c := chat.OpenACP(t, startOpenCode(t), api.NewSession{Agent: "opencode"})
	takesAnUnknownCommandAsText(c)
	compactsAndRetries(c)
}

// openCodeFollowUpPlugin is a user's plugin that prompts the session again when it first goes idle.
const openCodeFollowUpPlugin = `
let nagged = false;
export const Nagger = async ({ client }) => ({
  event: async ({ event: { type, properties } }) => {
    if (type !== "session.idle" || nagged) return;
    nagged = true;
    await client.session.prompt({ path: { id: properties.sessionID }, body: { parts: [{ type: "text", text: "go on" }] } });
  },
});
`

func TestRealOpenCodeTurnFailsIfAPluginsFollowUpPromptFails(t *testing.T) {
	a := startOpenCode(t)
	a.WriteFile(a.Home+"/.config/opencode/plugin/nagger.js", openCodeFollowUpPlugin)
	c := chat.OpenACP(t, a, api.NewSession{Agent: "opencode"})
	a.Model.Script(model.Say("half"), model.Fail(400, "no such luck"))
	c.Send("work")
	failed := c.Await("fail", func(now api.Session) bool { return now.LastTurn != nil && now.LastTurn.Outcome == api.OutcomeFailed })
	assert.Contains(t, failed.LastTurn.Error, "no such luck")
}

func TestRealGeminiDistinguishesSlashCommandsFromText(t *testing.T) {
	c := chat.OpenACP(t, startGemini(t), api.NewSession{Agent: "gemini", Settings: api.Settings{Model: "gemini-2.5-pro"}})
	takesAnUnknownCommandAsText(c)
	c.Send("/memory list")
	c.AwaitTurn(api.OutcomeCompleted)
	assert.Len(t, c.Andon.Model.Requests(), 1)
	assert.Len(t, harness.Payloads[api.TurnFinished](c.Session), 2)
}
