//go:build heavy

package realagents

import (
	"encoding/json"
	"fmt"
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

// userHooks are a user's own hooks: a shell command for each event.
type userHooks map[string]string

// hookedAgent is real Claude Code or Codex, waiting at its prompt. Andon follows both through their hooks.
type hookedAgent struct {
	realAgent
	name  string
	spawn model.Reply // the tool call that starts a sub-agent on subTask
}

const subTask = "do the other half"

func isSubagent(request model.Request) bool {
	return slices.Contains(request.Texts(model.User), subTask)
}

func installHooked(t *testing.T, name string, hooks userHooks) *harness.Andon {
	t.Helper()
	if name == "codex" {
		a := installReal(t, name)
		var config strings.Builder
		fmt.Fprintf(&config, codexConfig, a.Model.URL)
		for event, command := range hooks {
			fmt.Fprintf(&config, "[[hooks.%s]]\nhooks = [{ type = \"command\", command = %q }]\n", event, command)
		}
		a.WriteFile(a.Path("home/.codex/config.toml"), config.String())
		return a
	}
	a := installClaudeCode(t)
	a.Env = append(a.Env, "ANTHROPIC_AUTH_TOKEN=dummy")
	var groups []string
	for event, command := range hooks {
		quoted, err := json.Marshal(command)
		require.NoError(t, err)
		groups = append(groups, fmt.Sprintf(`%q:[{"hooks":[{"type":"command","command":%s}]}]`, event, quoted))
	}
	a.WriteFile(a.Path("home/.claude/settings.json"), `{"hooks":{`+strings.Join(groups, ",")+`}}`)
	return a
}

// answerStartupDialogs answers the dialogs that an agent shows the first time that it starts in a folder.
func answerStartupDialogs(s *chat.Terminal, name string) hookedAgent {
	s.T.Helper()
	h := hookedAgent{realAgent: realAgent{Terminal: s}, name: name}
	if name == "codex" {
		s.AnswerDialog("Trust this folder?", "Enter")
		s.AnswerDialog("Hooks need review", "Down", "Enter")
		h.spawn = model.Reply{Tools: []model.Tool{{Namespace: "multi_agent_v1", Name: "spawn_agent", Input: model.Input{"message": subTask}}}}
		h.shell = func(command string) model.Reply {
			return model.Call("exec_command", model.Input{"cmd": command, "sandbox_permissions": "require_escalated", "justification": "scripted"})
		}
	} else {
		s.AnswerDialog("Trust this", "Down", "Enter")
		h.spawn = model.Call("Agent", model.Input{"description": "other half", "prompt": subTask, "subagent_type": "general-purpose"})
		h.shell = func(command string) model.Reply { return model.Call("Bash", model.Input{"command": command}) }
	}
	s.AwaitStatus(api.Idle)
	return h
}

func startHooked(t *testing.T, name string, hooks userHooks) hookedAgent {
	t.Helper()
	return answerStartupDialogs(startReal(t, installHooked(t, name, hooks), name, ""), name)
}

func withEachHookedAgent(t *testing.T, hooks userHooks, test func(hookedAgent)) {
	t.Helper()
	for _, name := range []string{"claude", "codex"} {
		t.Run(name, func(t *testing.T) { test(startHooked(t, name, hooks)) })
	}
}

func (h hookedAgent) awaitReply(text string) {
	h.T.Helper()
	h.Await("say "+text, func(api.Session) bool { return slices.Contains(h.MessageTexts(), text) })
}

// assertFinishedOnce waits for the work to finish, and checks that it finishes once, after the agent's last message.
func (h hookedAgent) assertFinishedOnce() {
	h.T.Helper()
	h.Andon.MustRun("wait", h.ID)
	var types []string
	for _, event := range h.Events("work.finished", "message.created", "tool", "escalation") {
		types = append(types, event.Payload.EventType())
	}
	assert.Equal(h.T, len(types)-1, slices.Index(types, "work.finished"), types)
}

// delegate makes the agent start a sub-agent and then end its own reply.
// The function subagent is the model's script for the sub-agent.
func (h hookedAgent) delegate(subagent func(model.Request) model.Reply) {
	h.T.Helper()
	h.Andon.Model.Script(h.spawn)
	h.Andon.Model.Otherwise(func(request model.Request) model.Reply {
		if isSubagent(request) {
			return subagent(request)
		}
		return model.Say("delegated")
	})
	h.Deliver("split the work")
	h.awaitReply("delegated")
}

func TestRealAgentKeepsWorkingWhileItsSubagentRunsOrWaitsForApproval(t *testing.T) {
	withEachHookedAgent(t, nil, func(h hookedAgent) {
		h.delegate(func(request model.Request) model.Reply {
			if len(request.Texts(model.ToolResult)) == 0 {
				return h.shell("touch other-half")
			}
			return model.Held("all", " done")
		})
		approval := h.AwaitEscalation("touch other-half")
		h.Respond(approval, api.Approve, "")
		h.Andon.Model.AwaitHeld()
		assert.FileExists(h.T, h.Path("other-half"))

		h.Deliver("how is it going?") // The agent itself is at its prompt.
		h.Andon.Await("the question", func() bool { return h.Andon.Model.LastRequest().Has("how is it going?") })
		assert.Equal(h.T, api.Working, h.Get().Status)
		assert.Empty(h.T, h.Events("turn.finished"))
		h.Andon.Model.Release()
		h.assertFinishedOnce()
	})
}

func TestRealAgentsSubagentDoesNothingMoreAfterACancel(t *testing.T) {
	withEachHookedAgent(t, nil, func(h hookedAgent) {
		h.delegate(func(request model.Request) model.Reply {
			if len(request.Texts(model.ToolResult)) > 0 {
				return model.Say("stopped")
			}
			reply := h.shell("touch too-late")
			reply.Hang = true
			return reply
		})
		h.Andon.Model.AwaitHeld()
		h.Cancel()
		if h.name == "codex" { // No key stops its sub-agent, which runs until its next tool call is refused.
			harness.AwaitPayload[api.AgentWarned](h.Session, 1)
			assert.Equal(h.T, api.Working, h.Get().Status)
			h.Andon.Model.Release()
		}
		h.AwaitTurn(api.OutcomeCancelled)
		h.Andon.Await("the sub-agent to hang up", func() bool { return h.Andon.Model.Held() == 0 })
		assert.NoFileExists(h.T, h.Path("too-late"))
	})
}

func TestRealAgentsTurnGoesOnWhenTheUsersStopHookBlocks(t *testing.T) {
	hooks := userHooks{"Stop": "test -e ~/blocked || { touch ~/blocked; echo run the tests first >&2; exit 2; }"}
	withEachHookedAgent(t, hooks, func(h hookedAgent) {
		h.Andon.Model.Script(model.Say("done"), model.Held("now", " tested"))
		h.Deliver("begin")
		h.Andon.Model.AwaitHeld()
		h.awaitReply("done")
		assert.Equal(h.T, exitTimedOut, h.Andon.Run("wait", "--timeout", "4s", h.ID).Code)
		assert.Equal(h.T, api.Working, h.Get().Status)
		h.Andon.Model.Release()
		h.awaitReply("now tested")
		h.assertFinishedOnce()
	})
}

const exitTimedOut = 124

func TestRealAgentsMessageFailsWhenTheUsersPromptHookBlocksIt(t *testing.T) {
	hooks := userHooks{"UserPromptSubmit": `case $(cat) in *forbidden*) echo no >&2; exit 2;; *halting*) echo '{"continue":false}';; esac`}
	withEachHookedAgent(t, hooks, func(h hookedAgent) {
		for _, text := range []string{"a forbidden word", "a halting word"} {
			assert.Contains(h.T, h.AwaitMessage(h.Send(text), api.MessageFailed), "UserPromptSubmit hooks blocked it")
		}
		assert.Contains(h.T, h.Andon.Run("wait", h.ID).Stderr, "not delivered")
		assert.Empty(h.T, h.Events("turn.started"))
		assert.Equal(h.T, "another word", h.RunTurn("another word").Last(model.User))
	})
}

func TestRealAgentIsWorkingWhileItCompactsAndThenReturnsToItsEarlierStatus(t *testing.T) {
	withEachHookedAgent(t, nil, func(h hookedAgent) {
		h.RunTurn("first")
		h.Andon.Model.Script(model.Held("a", " summary"))
		h.Andon.Model.Otherwise(func(model.Request) model.Reply { return model.Say("a summary") })
		h.Andon.MustRun("send", h.ID, "/compact")
		h.Andon.Model.AwaitHeld()
		assert.False(h.T, h.AwaitStatus(api.Working).Finished)
		h.Andon.Model.Release()
		h.Andon.MustRun("wait", h.ID)
		assert.Equal(h.T, api.Idle, h.Get().Status)
		assert.Len(h.T, h.Events("turn.started"), 1)

		h.Andon.Model.Script(model.Reply{Hang: true})
		h.Deliver("second")
		h.Andon.Model.AwaitHeld()
		h.Andon.MustRun("cancel", h.ID)
		h.AwaitTurn(api.OutcomeCancelled)
		h.Deliver("/clear")
		assert.Contains(h.T, h.Andon.Run("wait", h.ID).Stderr, "the turn was cancelled", "a command does not finish the work")
	})
}

func TestRealAgentsCompactionCanBeCancelledOrFail(t *testing.T) {
	withEachHookedAgent(t, nil, func(h hookedAgent) {
		h.RunTurn("first")
		h.Andon.Model.Script(model.Reply{Hang: true})
		h.Deliver("/compact")
		h.Andon.Model.AwaitHeld()
		h.Cancel()
		h.Andon.MustRun("wait", h.ID)

		h.Andon.Model.Otherwise(func(model.Request) model.Reply { return model.Fail(400, "scripted failure") })
		h.Deliver("/compact")
		h.Andon.Run("wait", h.ID)
		h.Andon.Model.Otherwise(nil)
		h.Turns = len(h.Events("turn.finished"))
		assert.True(h.T, h.RunTurn("second").Has("second"))
	})
}

func TestRealAgentsAutomaticCompactionIsPartOfTheTurn(t *testing.T) {
	withEachHookedAgent(t, nil, func(h hookedAgent) {
		h.Andon.Model.Script(model.Reply{Text: []string{"long"}, Usage: model.Usage{Input: 990_000, Output: 1}})
		h.Deliver("first")
		h.AwaitTurn(api.OutcomeCompleted)

		h.Andon.Model.Script(model.Held("a", " summary"))
		h.Andon.Model.Otherwise(func(model.Request) model.Reply { return model.Say("short") })
		second := h.Send("second")
		h.Andon.Model.AwaitHeld()
		assert.Contains(h.T, strings.ToLower(h.Andon.Model.LastRequest().Last(model.User)), "summary")
		h.AwaitStatus(api.Working)
		h.Andon.Model.Release()
		h.AwaitMessage(second, api.MessageDelivered)
		h.Andon.MustRun("wait", h.ID)
		assert.Equal(h.T, []string{"first", "long", "second", "short"}, h.MessageTexts())
	})
}

func TestRealAgentGetsTextThatStartsWithASlashAndRunsItsCommands(t *testing.T) {
	withEachHookedAgent(t, nil, func(h hookedAgent) {
		for _, text := range []string{"/checkout is broken", "/comp", "/usr/bin is missing"} {
			assert.Equal(h.T, text, strings.TrimSpace(h.RunTurn(text).Last(model.User)))
		}
		assert.Equal(h.T, "`/status` fails for admins", h.RunTurn("/status fails for admins").Last(model.User))
		assert.Regexp(h.T, `(CLAUDE|AGENTS)\.md`, h.RunTurn("/init").Last(model.User))
		assert.Len(h.T, h.MessageTexts(), 10, "a command's own prompt is not shown as typed")
	})
}

func TestRealAgentsTurnEndsOnACancelInVimMode(t *testing.T) {
	for _, name := range []string{"claude", "codex"} {
		t.Run(name, func(t *testing.T) {
			a := installHooked(t, name, nil)
			a.WriteFile(a.Path("home/.claude/settings.json"), `{"editorMode":"vim"}`)
			h := answerStartupDialogs(startReal(t, a, name, ""), name)
			if name == "codex" {
				h.Deliver("/vim")
			}
			h.Andon.Model.Script(model.Held("half", " way"))
			h.Deliver("begin")
			h.Andon.Model.AwaitHeld()
			h.AwaitScreen("INSERT")
			assert.Contains(t, h.Andon.MustRun("cancel", h.ID), "cancelled")
			h.AwaitTurn(api.OutcomeCancelled)
			assert.Equal(t, "next", h.RunTurn("next").Last(model.User))
		})
	}
}

func TestRealAgentTakesTwoInterruptsAsOne(t *testing.T) {
	withEachHookedAgent(t, nil, func(h hookedAgent) {
		h.Andon.Model.Script(model.Reply{Hang: true})
		h.Deliver("never answered")
		h.Andon.Model.AwaitHeld()
		h.Cancel()
		h.Andon.Await("the agent to hang up", func() bool { return h.Andon.Model.Held() == 0 })
		h.Andon.Run("wait", "--timeout", "1s", h.ID) // Claude would take a quicker second press as a double press.
		h.Cancel()
		h.AwaitTurn(api.OutcomeCancelled)
		assert.Equal(h.T, "next", h.RunTurn("next").Last(model.User))
	})
}

func TestRealAgentKeepsWorkingUntilItAnswersTextTypedDuringItsTurn(t *testing.T) {
	withEachHookedAgent(t, nil, func(h hookedAgent) {
		h.Andon.Model.Script(model.Reply{Hang: true, Text: []string{"first reply"}}, model.Held("second", " reply"))
		h.Deliver("sent")
		h.Andon.Model.AwaitHeld()
		h.Input(api.InputPaste, "typed meanwhile")
		h.AwaitScreen("typed meanwhile")
		h.Input(api.InputKeys, "Enter")
		h.Andon.Await("the agent to queue it", func() bool {
			screen := strings.ToLower(h.Tmux().Screen())
			return strings.Contains(screen, "queued") || strings.Contains(screen, "to be submitted")
		})
		h.Andon.Model.Release()
		h.Andon.Model.AwaitHeld()
		assert.Equal(h.T, exitTimedOut, h.Andon.Run("wait", "--timeout", "2s", h.ID).Code)
		h.Andon.Model.Release()
		h.assertFinishedOnce()
		assert.Subset(h.T, h.MessageTexts(), []string{"sent", "typed meanwhile", "second reply"})
	})
}

func TestRealAgentGetsAnApprovalsNoteWithTheToolsResult(t *testing.T) {
	withEachHookedAgent(t, nil, func(h hookedAgent) {
		approval := h.requestApproval("touch approved")
		h.Andon.Model.Reply("noted")
		h.Respond(approval, api.Approve, "and use tabs")
		h.AwaitTurn(api.OutcomeCompleted)
		assert.Contains(h.T, h.Andon.Model.LastRequest().Body, "and use tabs")
		assert.Len(h.T, h.Andon.Model.Requests(), 2)
		h.assertFinishedOnce()
	})
}

func TestRealAgentStartedAsACommandIsASessionOfThatAgent(t *testing.T) {
	for name, resume := range map[string][]string{"claude": {"env", "A=1", "claude", "--continue"}, "codex": {"codex", "resume", "--last"}} {
		t.Run(name, func(t *testing.T) {
			a := installHooked(t, name, nil)
			a.Restart()
			start := func(command ...string) *chat.Terminal {
				return chat.NewTerminal(t, a, a.Create(api.NewSession{Command: command, Worktree: new(false)}))
			}
			first := start(name)
			answerStartupDialogs(first, name).RunTurn("remember this")
			first.Stop()

			second := start(append(resume, "from the command line")...)
			a.Model.Reply("remembered")
			second.AwaitTurn(api.OutcomeCompleted)
			assert.True(t, a.Model.LastRequest().Has("remember this"))
			assert.Equal(t, name, second.Get().Agent)

			second.StopAndResume()
			assert.True(t, second.RunTurn("and now?").Has("from the command line"))
			assert.Len(t, a.Model.Requests(), 3, "the command line's prompt is given once")
		})
	}
}

func TestRealCodexWorksUntilItsGoalIsMet(t *testing.T) {
	h := startHooked(t, "codex", nil)
	met := model.Reply{Tools: []model.Tool{{Namespace: "goals", Name: "update_goal", Input: model.Input{"status": "complete"}}}}
	h.Andon.Model.Script(model.Say("a step"), model.Say("another"), met, model.Say("met"))
	h.Deliver("/goal make it green")
	h.awaitReply("met")
	h.assertFinishedOnce()
}

func TestRealCodexsReviewIsATurn(t *testing.T) {
	h := startHooked(t, "codex", nil)
	h.RunTurn("first")
	h.Andon.Model.Script(model.Held("looks", " fine"))
	h.Deliver("/review the readme")
	h.Andon.Model.AwaitHeld()
	assert.False(t, h.AwaitStatus(api.Working).Finished)
	h.Andon.Model.Release()
	h.AwaitTurn(api.OutcomeCompleted)
	h.Andon.MustRun("wait", h.ID)
}
