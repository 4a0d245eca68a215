//go:build heavy

package realagents

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/chat"
)

// acpAgentLock lets one ACP agent run at a time, because each uses hundreds of MiB.
var acpAgentLock sync.Mutex

func installACPAgent(t *testing.T, name string) *harness.Andon {
	t.Helper()
	a := harness.Install(t, harness.WithAgents(name))
	acpAgentLock.Lock()
	t.Cleanup(acpAgentLock.Unlock)
	return a
}

// openCodeReplyUSD is what a reply of model.DefaultUsage costs.
const openCodeReplyUSD = 0.0045

// openCodeConfig is a user's own config. It allows everything except rm.
const openCodeConfig = `{
	// with a comment
	"model": "scripted/first",
	"permission": {"bash": {"*": "allow", "rm *": "deny"}},
	"agent": {"build": {"permission": {"edit": "allow"}}},
	"provider": {"scripted": {
		"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "%s/v1", "apiKey": "dummy"},
		"models": {
			"first": {"cost": {"input": 3, "output": 15}, "limit": {"context": 100000, "output": 4000}},
			"gpt-5": {"cost": {"input": 3, "output": 15}, "limit": {"context": 100000, "output": 4000}},
			"unpriced": {"limit": {"context": 100000, "output": 4000}},
		},
	}},
}`

func openCodeBash(command string) model.Reply {
	return model.Call("bash", model.Input{"command": command, "description": "A summary"})
}

func startOpenCode(t *testing.T) *harness.Andon {
	t.Helper()
	a := installACPAgent(t, "opencode")
	a.Env = append(a.Env, "OPENCODE_CONFIG_CONTENT="+fmt.Sprintf(openCodeConfig, a.Model.URL))
	a.Restart()
	return a
}

func TestRealOpenCode(t *testing.T) {
	a := startOpenCode(t)
	c := chat.OpenACP(t, a, api.NewSession{Agent: "opencode"})

	// The steps share a session, in this order.
	for _, step := range []func(*chat.ACP){
		openCodeAnswersAndCounts, openCodeAsksBeforeCommands, openCodeEdits, openCodeSubAgentAsks, openCodeOutlivesTheCore,
		openCodeIsCancelledAndSteered, openCodeFails, openCodeChangesModelAndResumes, openCodeKeepsToItsBudget,
	} {
		step(c)
	}
	assert.Empty(t, c.Warnings())
	c.Stop()

	withoutPlugin := a.Create(api.NewSession{Agent: "opencode", Env: map[string]string{"OPENCODE_PURE": "1"}})
	assert.Contains(t, withoutPlugin.AwaitStatus(api.Ended).Error, "did not load Andon's plugin")
}

func awaitCost(c *chat.ACP, want float64) {
	c.T.Helper()
	now := c.Await("count its cost", func(now api.Session) bool { return now.Usage.Cost() > want-1e-9 })
	assert.InDelta(c.T, want, now.Usage.Cost(), 1e-9)
}

func openCodeAnswersAndCounts(c *chat.ACP) {
	c.Andon.Model.Script(model.Reply{Thinking: "hm", Text: []string{"Hel", "lo"}})
	c.Send("the first prompt")
	c.AwaitTurn(api.OutcomeCompleted)
	assert.Equal(c.T, []string{"Hello"}, c.Replies())
	assert.Equal(c.T, "hm", harness.AwaitPayload[api.ThinkingCreated](c.Session, 1).Text)
	awaitCost(c, openCodeReplyUSD)
	assert.EqualValues(c.T, model.DefaultUsage.Input, c.Get().Usage.InputTokens)
}

func openCodeAsksBeforeCommands(c *chat.ACP) {
	const chained = "echo one && echo two"
	c.Andon.Model.Script(openCodeBash(chained), openCodeBash("> README.md"), openCodeBash("rm README.md"), model.Say("ran"))
	c.Send("run")
	c.Approve(c.AwaitApprovalOf(api.SubjectCommand, chained))
	request := c.AwaitApprovalOf(api.SubjectCommand, "> README.md")
	assert.Equal(c.T, "one\ntwo\n", c.LastTool().Output)
	c.Deny(request, "keep that file")
	request = c.AwaitApprovalOf(api.SubjectCommand, "rm README.md")
	assert.Equal(c.T, api.OutcomeDenied, c.LastTool().Outcome)
	assert.Contains(c.T, c.Andon.Model.LastRequest().Last(model.ToolResult), "keep that file")
	c.Approve(request)
	c.AwaitTurn(api.OutcomeCompleted)
	assert.Equal(c.T, api.OutcomeFailed, c.LastTool().Outcome, "the user's own denial stands")
	assert.Equal(c.T, "hello\n", c.Andon.ReadFile(c.Path("README.md")))
}

func openCodeEdits(c *chat.ACP) {
	outside := c.Andon.Path("outside.txt")
	c.Andon.Model.Script(
		model.Call("edit", model.Input{"filePath": c.Path("README.md"), "oldString": "hel", "newString": "cel"}),
		model.Call("write", model.Input{"filePath": outside, "content": "out\n"}), model.Say("edited"))
	c.Send("edit")
	request := c.AwaitApprovalOf(api.SubjectWrite, outside)
	assert.Equal(c.T, []api.Edit{{Path: "README.md", Patch: "--- README.md\n+++ README.md\n@@ -1,1 +1,1 @@\n-hello\n+cello\n"}}, c.LastTool().Edits)
	assert.Contains(c.T, request.Detail, "+out")
	assert.NoFileExists(c.T, outside)
	c.Approve(request)
	c.AwaitTurn(api.OutcomeCompleted)
	assert.Equal(c.T, "out\n", c.Andon.ReadFile(outside))
	assert.Len(c.T, c.LastTool().Edits, 1)
}

func openCodeSubAgentAsks(c *chat.ACP) {
	command := "touch " + c.Andon.Path("by-sub-agent") // OpenCode's own rules also ask about this command.
	c.Andon.Model.Script(model.Call("task", model.Input{"description": "Help", "prompt": "help", "subagent_type": "general"}),
		openCodeBash(command), model.Say("helped"), model.Say("delegated"))
	c.Send("delegate")
	c.Approve(c.AwaitApprovalOf(api.SubjectCommand, command))
	c.AwaitTurn(api.OutcomeCompleted)
	assert.FileExists(c.T, c.Andon.Path("by-sub-agent"))
	awaitCost(c, float64(len(c.Andon.Model.Requests()))*openCodeReplyUSD)
}

func openCodeOutlivesTheCore(c *chat.ACP) {
	const command = "echo $PPID >> pids"
	before := len(c.Replies())
	tools := len(c.Events("tool.started", "tool.finished"))
	held := model.Held("before ", "and after")
	held.Tools = openCodeBash(command).Tools
	c.Andon.Model.Script(openCodeBash(command), held, model.Say("survived"))
	c.Send("survive")
	c.Approve(c.AwaitApproval())
	c.Andon.Model.AwaitHeld()
	c.Andon.Kill()
	c.Andon.Model.Release()
	c.Andon.Restart()
	request := c.AwaitApproval()
	c.Andon.Kill()
	c.Andon.Restart()
	c.Approve(request)
	c.AwaitTurn(api.OutcomeCompleted)

	pids := strings.Fields(c.Andon.ReadFile(c.Path("pids")))
	require.Len(c.T, pids, 2)
	assert.Equal(c.T, pids[0], pids[1], "the agent's pid")
	assert.Equal(c.T, []string{"before and after", "survived"}, c.Replies()[before:])
	assert.Len(c.T, c.Events("tool.started", "tool.finished"), tools+4)
	assert.Len(c.T, c.Events("turn"), 2*c.Turns)
}

func openCodeIsCancelledAndSteered(c *chat.ACP) { isCancelledAndSteered(c, openCodeBash) }

func openCodeFails(c *chat.ACP) {
	c.Andon.Model.Script(model.Fail(400, "no such luck"))
	c.Send("fail")
	assert.Contains(c.T, c.AwaitTurn(api.OutcomeFailed), "no such luck")
}

func openCodeChangesModelAndResumes(c *chat.ACP) {
	c.Configure(api.Settings{Model: "scripted/gpt-5"}) // With a model of this name, OpenCode edits files by applying patches.
	replies := c.Replies()
	cost := c.Get().Usage.Cost()
	c.StopAndResume()
	outside := c.Andon.Path("patched.txt")
	patch := "*** Begin Patch\n*** Update File: README.md\n*** Move to: " + outside + "\n@@\n-cello\n+viola\n*** End Patch"
	c.Andon.Model.Script(model.Call("apply_patch", model.Input{"patchText": patch}), model.Say("resumed"))
	c.Send("go on")
	c.Approve(c.AwaitApprovalOf(api.SubjectWrite, outside+"\n"+c.Path("README.md")))
	c.AwaitTurn(api.OutcomeCompleted)
	require.Len(c.T, c.LastTool().Edits, 1)
	assert.Contains(c.T, c.LastTool().Edits[0].Patch, "+viola")
	assert.Equal(c.T, "gpt-5", c.Andon.Model.LastRequest().Model)
	assert.True(c.T, c.Andon.Model.LastRequest().Has("the first prompt"))
	assert.Equal(c.T, append(replies, "resumed"), c.Replies())
	awaitCost(c, cost+2*openCodeReplyUSD)
}

func openCodeKeepsToItsBudget(c *chat.ACP) {
	c.Configure(api.Settings{Model: "scripted/unpriced", BudgetUSD: c.Get().Usage.Cost() + openCodeReplyUSD/2})
	c.Andon.Model.Reply("for nothing")
	c.Send("spend nothing")
	assert.Contains(c.T, c.AwaitTurn(api.OutcomeFailed), "budget can't be enforced")

	c.Configure(api.Settings{Model: "scripted/first"})
	c.Andon.Model.Script(model.Call("read", model.Input{"filePath": c.Path("pids")}), model.Reply{Hang: true})
	c.Send("spend")
	c.AwaitTurn(api.OutcomeCancelled)
	assert.Contains(c.T, fmt.Sprint(c.Get().Waiting), api.CauseOverBudget)
}

// approvesDeniesAndResumes checks what every ACP agent must be able to do.
// The function run returns the agent's tool call for a shell command.
func approvesDeniesAndResumes(c *chat.ACP, run func(command string) model.Reply) {
	long := "touch approved # " + strings.Repeat("and so on ", 30) + "\necho the end"
	c.Andon.Model.Script(run(long), run("touch denied"), model.Say("first answer"))
	c.Send("the first prompt")
	c.Approve(c.AwaitApprovalOf(api.SubjectCommand, long))
	request := c.AwaitApprovalOf(api.SubjectCommand, "touch denied")
	assert.Contains(c.T, c.LastTool().Output, "the end")
	c.Deny(request, "")
	c.AwaitTurn(api.OutcomeCompleted)
	assert.Equal(c.T, api.OutcomeDenied, c.LastTool().Outcome)
	assert.FileExists(c.T, c.Path("approved"))
	assert.NoFileExists(c.T, c.Path("denied"))

	c.StopAndResume()
	expensive := model.Say("second answer") // This costs more than all earlier replies together, which reveals a total that restarted from zero.
	expensive.Usage = model.Usage{Input: 10 * model.DefaultUsage.Input, Output: 10 * model.DefaultUsage.Output}
	c.Andon.Model.Script(run("touch later"), expensive)
	c.Send("go on")
	c.Approve(c.AwaitApprovalOf(api.SubjectCommand, "touch later"))
	c.AwaitTurn(api.OutcomeCompleted)
	assert.True(c.T, c.Andon.Model.LastRequest().Has("the first prompt"))
	assert.Equal(c.T, []string{"first answer", "second answer"}, c.Replies())
	assert.EqualValues(c.T, 14*model.DefaultUsage.Input, c.Get().Usage.InputTokens)
	assert.Empty(c.T, c.Warnings())
}

func isCancelledAndSteered(c *chat.ACP, run func(command string) model.Reply) {
	c.Andon.Model.Script(run("touch never"))
	c.Send("ask")
	c.AwaitApproval()
	c.Cancel()
	c.AwaitTurn(api.OutcomeCancelled)
	assert.Empty(c.T, c.Get().Waiting)

	c.Andon.Model.Script(model.Held("going left", ""), model.Say("going right"))
	c.Send("go left")
	c.Andon.Model.AwaitHeld()
	c.Post(api.NewMessage{Text: "go right", Steer: true})
	c.AwaitTurn(api.OutcomeCompleted)
	assert.Contains(c.T, c.Andon.Model.LastRequest().Last(model.User), "go right")
	assert.Equal(c.T, "going right", c.LastReply())
	assert.NoFileExists(c.T, c.Path("never"))
}

func startGemini(t *testing.T) *harness.Andon {
	t.Helper()
	a := installACPAgent(t, "gemini")
	a.Env = append(a.Env, "GOOGLE_GEMINI_BASE_URL="+a.Model.URL, "GEMINI_API_KEY=dummy")
	a.WriteFile(a.Path("home/.gemini/settings.json"), `{
		"security": {"auth": {"selectedType": "gemini-api-key"}},
		"tools": {"allowed": ["run_shell_command"]}
	}`)
	a.Restart()
	return a
}

func TestRealGemini(t *testing.T) {
	a := startGemini(t)
	c := chat.OpenACP(t, a, api.NewSession{Agent: "gemini", Settings: api.Settings{Model: "gemini-2.5-pro"}})
	shell := func(command string) model.Reply {
		return model.Call("run_shell_command", model.Input{"command": command, "description": "A summary"})
	}
	approvesDeniesAndResumes(c, shell)
	isCancelledAndSteered(c, shell)
	assert.Equal(t, "gemini-2.5-pro", a.Model.LastRequest().Model)
	assert.Nil(t, c.Get().Usage.CostUSD)

	a.Model.Script(shell("ls"), shell("cat README.md | wc -l"), model.Say("looked"))
	c.Send("what it thinks harmless")
	c.Approve(c.AwaitApprovalOf(api.SubjectCommand, "ls"))
	c.Approve(c.AwaitApprovalOf(api.SubjectCommand, "cat README.md | wc -l"))
	c.AwaitTurn(api.OutcomeCompleted)

	a.Model.Script(model.Call("write_file", model.Input{"file_path": a.Path("outside.txt"), "content": "out\n"}), model.Say("could not"))
	c.Send("write outside")
	c.AwaitTurn(api.OutcomeCompleted)
	assert.Equal(t, api.OutcomeFailed, c.LastTool().Outcome, "Gemini refuses that by itself")
	assert.NoFileExists(t, a.Path("outside.txt"))
}

func startClaudeAdapter(t *testing.T) *chat.ACP {
	t.Helper()
	a := installACPAgent(t, "claude-agent-acp")
	a.Env = append(a.Env, "ANTHROPIC_BASE_URL="+a.Model.URL, "ANTHROPIC_AUTH_TOKEN=dummy")
	a.WriteFile(a.Config, "[agents.adapter]\nprotocol = \"acp\"\ncommand = [\"claude-agent-acp\"]\n")
	a.WriteFile(a.Path("home/.claude/settings.json"), `{"permissions": {"allow": ["Bash", "Write"]}}`)
	a.Restart()
	return chat.OpenACP(t, a, api.NewSession{Agent: "adapter", Settings: api.Settings{Model: "sonnet"}})
}

func adapterBash(command string) model.Reply {
	return model.Call("Bash", model.Input{"command": command, "description": "A summary"})
}

func TestRealClaudeAdapter(t *testing.T) {
	c := startClaudeAdapter(t)
	a := c.Andon
	approvesDeniesAndResumes(c, adapterBash)
	assert.Contains(t, a.Model.LastRequest().Model, "sonnet")
	var costs []float64
	for _, usage := range harness.Payloads[api.UsageAdded](c.Session) {
		if usage.Cost() > 0 {
			costs = append(costs, usage.Cost())
		}
	}
	require.Len(t, costs, 2)
	const sonnetReplyUSD = 0.003
	assert.InDelta(t, 11*sonnetReplyUSD, costs[1], 1e-9, "the cost after the resume")

	outside := a.Path("outside.txt")
	a.Model.Script(adapterBash("ls"), model.Call("Write", model.Input{"file_path": outside, "content": "out\n"}), model.Say("written"))
	c.Send("what its own settings allow")
	c.Approve(c.AwaitApprovalOf(api.SubjectCommand, "ls"))
	c.Approve(c.AwaitApprovalOf(api.SubjectWrite, outside))
	c.AwaitTurn(api.OutcomeCompleted)
	assert.FileExists(t, outside)
	isCancelledAndSteered(c, adapterBash)
}
