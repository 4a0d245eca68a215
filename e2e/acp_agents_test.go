//go:build heavy

package e2e_test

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
)

var oneACPAgent sync.Mutex // Each takes hundreds of MiB.

func installACPAgent(t *testing.T, name string) *harness.Andon {
	t.Helper()
	a := harness.Install(t, harness.WithAgents(name))
	oneACPAgent.Lock()
	t.Cleanup(oneACPAgent.Unlock)
	return a
}

// openCodeReplyUSD is what a reply of model.DefaultUsage costs.
const openCodeReplyUSD = 0.0045

// openCodeConfig is a user's own, which allows everything but one command.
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
	c := openACP(t, a, api.NewSession{Agent: "opencode"})

	// The steps share a session, in this order.
	for _, step := range []func(*acpChat){
		openCodeAnswersAndCounts, openCodeAsksBeforeCommands, openCodeEdits, openCodeSubAgentAsks, openCodeOutlivesTheCore,
		openCodeIsCancelledAndSteered, openCodeFails, openCodeChangesModelAndResumes, openCodeKeepsToItsBudget,
	} {
		step(c)
	}
	assert.Empty(t, c.warnings())
	c.Stop()

	ungated := a.Create(api.NewSession{Agent: "opencode", Env: map[string]string{"OPENCODE_PURE": "1"}})
	assert.Contains(t, ungated.AwaitStatus(api.Ended).Error, "did not load Andon's plugin")
}

func (c *acpChat) awaitCost(want float64) {
	c.t.Helper()
	now := c.Await("count its cost", func(now api.Session) bool { return now.Usage.Cost() > want-1e-9 })
	assert.InDelta(c.t, want, now.Usage.Cost(), 1e-9)
}

func openCodeAnswersAndCounts(c *acpChat) {
	c.a.Model.Script(model.Reply{Thinking: "hm", Text: []string{"Hel", "lo"}})
	c.send("the first prompt")
	c.ends(api.OutcomeCompleted)
	assert.Equal(c.t, []string{"Hello"}, c.said())
	assert.Equal(c.t, "hm", harness.AwaitPayload[api.ThinkingCreated](c.Session, 1).Text)
	c.awaitCost(openCodeReplyUSD)
	assert.EqualValues(c.t, model.DefaultUsage.Input, c.Now().Usage.InputTokens)
}

func openCodeAsksBeforeCommands(c *acpChat) {
	const chained = "echo one && echo two"
	c.a.Model.Script(openCodeBash(chained), openCodeBash("> README.md"), openCodeBash("rm README.md"), model.Say("ran"))
	c.send("run")
	c.approve(c.asksFor(api.SubjectCommand, chained))
	request := c.asksFor(api.SubjectCommand, "> README.md")
	assert.Equal(c.t, "one\ntwo\n", c.lastTool().Output)
	c.deny(request, "keep that file")
	request = c.asksFor(api.SubjectCommand, "rm README.md")
	assert.Equal(c.t, api.OutcomeDenied, c.lastTool().Outcome)
	assert.Contains(c.t, c.a.Model.LastRequest().Last(model.ToolResult), "keep that file")
	c.approve(request)
	c.ends(api.OutcomeCompleted)
	assert.Equal(c.t, api.OutcomeFailed, c.lastTool().Outcome, "the user's own denial stands")
	assert.Equal(c.t, "hello\n", c.a.ReadFile(c.Path("README.md")))
}

func openCodeEdits(c *acpChat) {
	outside := c.a.Path("outside.txt")
	c.a.Model.Script(
		model.Call("edit", model.Input{"filePath": c.Path("README.md"), "oldString": "hel", "newString": "cel"}),
		model.Call("write", model.Input{"filePath": outside, "content": "out\n"}), model.Say("edited"))
	c.send("edit")
	request := c.asksFor(api.SubjectWrite, outside)
	assert.Equal(c.t, []api.Edit{{Path: "README.md", Patch: "--- README.md\n+++ README.md\n@@ -1,1 +1,1 @@\n-hello\n+cello\n"}}, c.lastTool().Edits)
	assert.Contains(c.t, request.Detail, "+out")
	assert.NoFileExists(c.t, outside)
	c.approve(request)
	c.ends(api.OutcomeCompleted)
	assert.Equal(c.t, "out\n", c.a.ReadFile(outside))
	assert.Len(c.t, c.lastTool().Edits, 1)
}

func openCodeSubAgentAsks(c *acpChat) {
	command := "touch " + c.a.Path("by-sub-agent") // OpenCode's own rules ask about this one too.
	c.a.Model.Script(model.Call("task", model.Input{"description": "Help", "prompt": "help", "subagent_type": "general"}),
		openCodeBash(command), model.Say("helped"), model.Say("delegated"))
	c.send("delegate")
	c.approve(c.asksFor(api.SubjectCommand, command))
	c.ends(api.OutcomeCompleted)
	assert.FileExists(c.t, c.a.Path("by-sub-agent"))
	c.awaitCost(float64(len(c.a.Model.Requests())) * openCodeReplyUSD)
}

func openCodeOutlivesTheCore(c *acpChat) {
	const command = "echo $PPID >> pids"
	before, tools := len(c.said()), len(c.Events("tool.started", "tool.finished"))
	held := model.Held("before ", "and after")
	held.Tools = openCodeBash(command).Tools
	c.a.Model.Script(openCodeBash(command), held, model.Say("survived"))
	c.send("survive")
	c.approve(c.asks())
	c.a.Model.AwaitHeld()
	c.a.Kill()
	c.a.Model.Release()
	c.a.Restart()
	request := c.asks()
	c.a.Kill()
	c.a.Restart()
	c.approve(request)
	c.ends(api.OutcomeCompleted)

	pids := strings.Fields(c.a.ReadFile(c.Path("pids")))
	require.Len(c.t, pids, 2)
	assert.Equal(c.t, pids[0], pids[1], "the agent's pid")
	assert.Equal(c.t, []string{"before and after", "survived"}, c.said()[before:])
	assert.Len(c.t, c.Events("tool.started", "tool.finished"), tools+4)
	assert.Len(c.t, c.Events("turn"), 2*c.turns)
}

func openCodeIsCancelledAndSteered(c *acpChat) { c.isCancelledAndSteered(openCodeBash) }

func openCodeFails(c *acpChat) {
	c.a.Model.Script(model.Fail(400, "no such luck"))
	c.send("fail")
	assert.Contains(c.t, c.ends(api.OutcomeFailed), "no such luck")
}

func openCodeChangesModelAndResumes(c *acpChat) {
	c.configure(api.Settings{Model: "scripted/gpt-5"}) // For this name, OpenCode edits by patches.
	said, cost := c.said(), c.Now().Usage.Cost()
	c.stopAndResume()
	outside := c.a.Path("patched.txt")
	patch := "*** Begin Patch\n*** Update File: README.md\n*** Move to: " + outside + "\n@@\n-cello\n+viola\n*** End Patch"
	c.a.Model.Script(model.Call("apply_patch", model.Input{"patchText": patch}), model.Say("resumed"))
	c.send("go on")
	c.approve(c.asksFor(api.SubjectWrite, outside+"\n"+c.Path("README.md")))
	c.ends(api.OutcomeCompleted)
	require.Len(c.t, c.lastTool().Edits, 1)
	assert.Contains(c.t, c.lastTool().Edits[0].Patch, "+viola")
	assert.Equal(c.t, "gpt-5", c.a.Model.LastRequest().Model)
	assert.True(c.t, c.a.Model.LastRequest().Has("the first prompt"))
	assert.Equal(c.t, append(said, "resumed"), c.said())
	c.awaitCost(cost + 2*openCodeReplyUSD)
}

func openCodeKeepsToItsBudget(c *acpChat) {
	c.configure(api.Settings{Model: "scripted/unpriced", BudgetUSD: c.Now().Usage.Cost() + openCodeReplyUSD/2})
	c.a.Model.Reply("for nothing")
	c.send("spend nothing")
	assert.Contains(c.t, c.ends(api.OutcomeFailed), "budget can't be enforced")

	c.configure(api.Settings{Model: "scripted/first"})
	c.a.Model.Script(model.Call("read", model.Input{"filePath": c.Path("pids")}), model.Reply{Hang: true})
	c.send("spend")
	c.ends(api.OutcomeCancelled)
	assert.Contains(c.t, fmt.Sprint(c.Now().Waiting), api.CauseOverBudget)
}

// approvesDeniesAndResumes is what any real agent must do, given its way to run a command.
func (c *acpChat) approvesDeniesAndResumes(run func(command string) model.Reply) {
	long := "touch approved # " + strings.Repeat("and so on ", 30) + "\necho the end"
	c.a.Model.Script(run(long), run("touch denied"), model.Say("first answer"))
	c.send("the first prompt")
	c.approve(c.asksFor(api.SubjectCommand, long))
	request := c.asksFor(api.SubjectCommand, "touch denied")
	assert.Contains(c.t, c.lastTool().Output, "the end")
	c.deny(request, "")
	c.ends(api.OutcomeCompleted)
	assert.Equal(c.t, api.OutcomeDenied, c.lastTool().Outcome)
	assert.FileExists(c.t, c.Path("approved"))
	assert.NoFileExists(c.t, c.Path("denied"))

	c.stopAndResume()
	dear := model.Say("second answer") // It costs more than all before it, so a total that started anew would show.
	dear.Usage = model.Usage{Input: 10 * model.DefaultUsage.Input, Output: 10 * model.DefaultUsage.Output}
	c.a.Model.Script(run("touch later"), dear)
	c.send("go on")
	c.approve(c.asksFor(api.SubjectCommand, "touch later"))
	c.ends(api.OutcomeCompleted)
	assert.True(c.t, c.a.Model.LastRequest().Has("the first prompt"))
	assert.Equal(c.t, []string{"first answer", "second answer"}, c.said())
	assert.EqualValues(c.t, 14*model.DefaultUsage.Input, c.Now().Usage.InputTokens)
	assert.Empty(c.t, c.warnings())
}

func (c *acpChat) isCancelledAndSteered(run func(command string) model.Reply) {
	c.a.Model.Script(run("touch never"))
	c.send("ask")
	c.asks()
	c.cancel()
	c.ends(api.OutcomeCancelled)
	assert.Empty(c.t, c.Now().Waiting)

	c.a.Model.Script(model.Held("going left", ""), model.Say("going right"))
	c.send("go left")
	c.a.Model.AwaitHeld()
	c.post(api.NewMessage{Text: "go right", Steer: true})
	c.ends(api.OutcomeCompleted)
	assert.Contains(c.t, c.a.Model.LastRequest().Last(model.User), "go right")
	assert.Equal(c.t, "going right", c.lastSaid())
	assert.NoFileExists(c.t, c.Path("never"))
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
	c := openACP(t, a, api.NewSession{Agent: "gemini", Settings: api.Settings{Model: "gemini-2.5-pro"}})
	shell := func(command string) model.Reply {
		return model.Call("run_shell_command", model.Input{"command": command, "description": "A summary"})
	}
	c.approvesDeniesAndResumes(shell)
	c.isCancelledAndSteered(shell)
	assert.Equal(t, "gemini-2.5-pro", a.Model.LastRequest().Model)
	assert.Nil(t, c.Now().Usage.CostUSD)

	a.Model.Script(shell("ls"), shell("cat README.md | wc -l"), model.Say("looked"))
	c.send("what it thinks harmless")
	c.approve(c.asksFor(api.SubjectCommand, "ls"))
	c.approve(c.asksFor(api.SubjectCommand, "cat README.md | wc -l"))
	c.ends(api.OutcomeCompleted)

	a.Model.Script(model.Call("write_file", model.Input{"file_path": a.Path("outside.txt"), "content": "out\n"}), model.Say("could not"))
	c.send("write outside")
	c.ends(api.OutcomeCompleted)
	assert.Equal(t, api.OutcomeFailed, c.lastTool().Outcome, "Gemini refuses that by itself")
	assert.NoFileExists(t, a.Path("outside.txt"))
}

func startClaudeAdapter(t *testing.T) *acpChat {
	t.Helper()
	a := installACPAgent(t, "claude-agent-acp")
	a.Env = append(a.Env, "ANTHROPIC_BASE_URL="+a.Model.URL, "ANTHROPIC_AUTH_TOKEN=dummy")
	a.WriteFile(a.Config, "[agents.adapter]\nprotocol = \"acp\"\ncommand = [\"claude-agent-acp\"]\n")
	a.WriteFile(a.Path("home/.claude/settings.json"), `{"permissions": {"allow": ["Bash", "Write"]}}`)
	a.Restart()
	return openACP(t, a, api.NewSession{Agent: "adapter", Settings: api.Settings{Model: "sonnet"}})
}

func adapterBash(command string) model.Reply {
	return model.Call("Bash", model.Input{"command": command, "description": "A summary"})
}

func TestRealClaudeAdapter(t *testing.T) {
	c := startClaudeAdapter(t)
	a := c.a
	c.approvesDeniesAndResumes(adapterBash)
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
	c.send("what its own settings allow")
	c.approve(c.asksFor(api.SubjectCommand, "ls"))
	c.approve(c.asksFor(api.SubjectWrite, outside))
	c.ends(api.OutcomeCompleted)
	assert.FileExists(t, outside)
	c.isCancelledAndSteered(adapterBash)
}
