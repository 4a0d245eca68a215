//go:build heavy

package e2e_test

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
)

// userHooks are a user's own hooks: a shell command for each event.
type userHooks map[string]string

// hookedAgent is real Claude Code or Codex at its prompt, and how a model calls its tools.
type hookedAgent struct {
	realAgent
	name  string
	spawn model.Reply // starts a sub-agent on subTask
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

// passStartUp answers the dialogs of an agent's first start.
func passStartUp(s *ttyAgent, name string) hookedAgent {
	s.t.Helper()
	h := hookedAgent{realAgent: realAgent{ttyAgent: s}, name: name}
	if name == "codex" {
		s.choose("Trust this folder?", "Enter")
		s.choose("Hooks need review", "Down", "Enter")
		h.spawn = model.Reply{Tools: []model.Tool{{Namespace: "multi_agent_v1", Name: "spawn_agent", Input: model.Input{"message": subTask}}}}
		h.shell = func(command string) model.Reply {
			return model.Call("exec_command", model.Input{"cmd": command, "sandbox_permissions": "require_escalated", "justification": "scripted"})
		}
	} else {
		s.choose("Trust this", "Down", "Enter")
		h.spawn = model.Call("Agent", model.Input{"description": "other half", "prompt": subTask, "subagent_type": "general-purpose"})
		h.shell = func(command string) model.Reply { return model.Call("Bash", model.Input{"command": command}) }
	}
	s.AwaitStatus(api.Idle)
	return h
}

func startHooked(t *testing.T, name string, hooks userHooks) hookedAgent {
	t.Helper()
	return passStartUp(startReal(t, installHooked(t, name, hooks), name, ""), name)
}

func withEachHookedAgent(t *testing.T, hooks userHooks, test func(hookedAgent)) {
	t.Helper()
	for _, name := range []string{"claude", "codex"} {
		t.Run(name, func(t *testing.T) { test(startHooked(t, name, hooks)) })
	}
}

func (s *ttyAgent) said() (texts []string) {
	for _, message := range s.Snapshot().Messages {
		texts = append(texts, message.Text)
	}
	return texts
}

func (s *ttyAgent) awaitSaid(text string) {
	s.t.Helper()
	s.Await("say "+text, func(api.Session) bool { return slices.Contains(s.said(), text) })
}

// assertFinishedOnce waits for the work to finish, which it must do once, after the agent's last word.
func (s *ttyAgent) assertFinishedOnce() {
	s.t.Helper()
	s.a.MustRun("wait", s.ID)
	var types []string
	for _, event := range s.Events("work.finished", "message.created", "tool", "escalation") {
		types = append(types, event.Payload.EventType())
	}
	assert.Equal(s.t, len(types)-1, slices.Index(types, "work.finished"), types)
}

// delegate has the agent start a sub-agent, which answers as told, and end its own reply.
func (h hookedAgent) delegate(subagent func(model.Request) model.Reply) {
	h.t.Helper()
	h.a.Model.Script(h.spawn)
	h.a.Model.Otherwise(func(request model.Request) model.Reply {
		if isSubagent(request) {
			return subagent(request)
		}
		return model.Say("delegated")
	})
	h.deliver("split the work")
	h.awaitSaid("delegated")
}

func TestRealAgentsWorkLastsAsLongAsItsSubagentWhoseApprovalStays(t *testing.T) {
	withEachHookedAgent(t, nil, func(h hookedAgent) {
		h.delegate(func(request model.Request) model.Reply {
			if len(request.Texts(model.ToolResult)) == 0 {
				return h.shell("touch other-half")
			}
			return model.Held("all", " done")
		})
		approval := h.awaitAsked("touch other-half")
		h.respond(approval, api.Approve, "")
		h.a.Model.AwaitHeld()
		assert.FileExists(h.t, h.Path("other-half"))

		h.deliver("how is it going?") // The agent itself is at its prompt.
		h.a.Await("the question", func() bool { return h.a.Model.LastRequest().Has("how is it going?") })
		assert.Equal(h.t, api.Working, h.Now().Status)
		assert.Empty(h.t, h.Events("turn.finished"))
		h.a.Model.Release()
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
		h.a.Model.AwaitHeld()
		h.cancel()
		if h.name == "codex" { // No key stops its sub-agent, which runs until its next tool call is refused.
			harness.AwaitPayload[api.AgentWarned](h.Session, 1)
			assert.Equal(h.t, api.Working, h.Now().Status)
			h.a.Model.Release()
		}
		h.awaitTurn(api.OutcomeCancelled)
		h.a.Await("the sub-agent to hang up", func() bool { return h.a.Model.Held() == 0 })
		assert.NoFileExists(h.t, h.Path("too-late"))
	})
}

func TestRealAgentsTurnGoesOnWhenTheUsersStopHookBlocks(t *testing.T) {
	hooks := userHooks{"Stop": "test -e ~/blocked || { touch ~/blocked; echo run the tests first >&2; exit 2; }"}
	withEachHookedAgent(t, hooks, func(h hookedAgent) {
		h.a.Model.Script(model.Say("done"), model.Held("now", " tested"))
		h.deliver("begin")
		h.a.Model.AwaitHeld()
		h.awaitSaid("done")
		assert.Equal(h.t, exitTimedOut, h.a.Run("wait", "--timeout", "4s", h.ID).Code)
		assert.Equal(h.t, api.Working, h.Now().Status)
		h.a.Model.Release()
		h.awaitSaid("now tested")
		h.assertFinishedOnce()
	})
}

const exitTimedOut = 124

func TestRealAgentsMessageFailsWhenTheUsersPromptHookBlocksIt(t *testing.T) {
	hooks := userHooks{"UserPromptSubmit": `case $(cat) in *forbidden*) echo no >&2; exit 2;; *halting*) echo '{"continue":false}';; esac`}
	withEachHookedAgent(t, hooks, func(h hookedAgent) {
		for _, text := range []string{"a forbidden word", "a halting word"} {
			assert.Contains(h.t, h.awaitFate(h.send(text), api.MessageFailed), "UserPromptSubmit hooks blocked it")
		}
		assert.Contains(h.t, h.a.Run("wait", h.ID).Stderr, "not delivered")
		assert.Empty(h.t, h.Events("turn.started"))
		assert.Equal(h.t, "another word", h.turn("another word").Last(model.User))
	})
}

func TestRealAgentWorksWhileItCompactsAndIsThenAsItWas(t *testing.T) {
	withEachHookedAgent(t, nil, func(h hookedAgent) {
		h.turn("first")
		h.a.Model.Script(model.Held("a", " summary"))
		h.a.Model.Otherwise(func(model.Request) model.Reply { return model.Say("a summary") })
		h.a.MustRun("send", h.ID, "/compact")
		h.a.Model.AwaitHeld()
		assert.False(h.t, h.AwaitStatus(api.Working).Finished)
		h.a.Model.Release()
		h.a.MustRun("wait", h.ID)
		assert.Equal(h.t, api.Idle, h.Now().Status)
		assert.Len(h.t, h.Events("turn.started"), 1)

		h.a.Model.Script(model.Reply{Hang: true})
		h.deliver("second")
		h.a.Model.AwaitHeld()
		h.a.MustRun("cancel", h.ID)
		h.awaitTurn(api.OutcomeCancelled)
		h.deliver("/clear")
		assert.Contains(h.t, h.a.Run("wait", h.ID).Stderr, "the turn was cancelled", "a command does not finish the work")
	})
}

func TestRealAgentsCompactionCanBeCancelledOrFail(t *testing.T) {
	withEachHookedAgent(t, nil, func(h hookedAgent) {
		h.turn("first")
		h.a.Model.Script(model.Reply{Hang: true})
		h.deliver("/compact")
		h.a.Model.AwaitHeld()
		h.cancel()
		h.a.MustRun("wait", h.ID)

		h.a.Model.Otherwise(func(model.Request) model.Reply { return model.Fail(400, "scripted failure") })
		h.deliver("/compact")
		h.a.Run("wait", h.ID)
		h.a.Model.Otherwise(nil)
		h.turns = len(h.Events("turn.finished"))
		assert.True(h.t, h.turn("second").Has("second"))
	})
}

func TestRealAgentsAutomaticCompactionIsPartOfTheTurn(t *testing.T) {
	withEachHookedAgent(t, nil, func(h hookedAgent) {
		h.a.Model.Script(model.Reply{Text: []string{"long"}, Usage: model.Usage{Input: 990_000, Output: 1}})
		h.deliver("first")
		h.awaitTurn(api.OutcomeCompleted)

		h.a.Model.Script(model.Held("a", " summary"))
		h.a.Model.Otherwise(func(model.Request) model.Reply { return model.Say("short") })
		second := h.send("second")
		h.a.Model.AwaitHeld()
		assert.Contains(h.t, strings.ToLower(h.a.Model.LastRequest().Last(model.User)), "summary")
		h.AwaitStatus(api.Working)
		h.a.Model.Release()
		h.awaitFate(second, api.MessageDelivered)
		h.a.MustRun("wait", h.ID)
		assert.Equal(h.t, []string{"first", "long", "second", "short"}, h.said())
	})
}

func TestRealAgentGetsTextThatStartsWithASlashAndRunsItsCommands(t *testing.T) {
	withEachHookedAgent(t, nil, func(h hookedAgent) {
		for _, text := range []string{"/checkout is broken", "/comp", "/usr/bin is missing"} {
			assert.Equal(h.t, text, strings.TrimSpace(h.turn(text).Last(model.User)))
		}
		assert.Equal(h.t, "`/status` fails for admins", h.turn("/status fails for admins").Last(model.User))
		assert.Regexp(h.t, `(CLAUDE|AGENTS)\.md`, h.turn("/init").Last(model.User))
		assert.Len(h.t, h.said(), 10, "a command's own prompt is not shown as typed")
	})
}

func TestRealAgentsTurnEndsOnACancelInVimMode(t *testing.T) {
	for _, name := range []string{"claude", "codex"} {
		t.Run(name, func(t *testing.T) {
			a := installHooked(t, name, nil)
			a.WriteFile(a.Path("home/.claude/settings.json"), `{"editorMode":"vim"}`)
			h := passStartUp(startReal(t, a, name, ""), name)
			if name == "codex" {
				h.deliver("/vim")
			}
			h.a.Model.Script(model.Held("half", " way"))
			h.deliver("begin")
			h.a.Model.AwaitHeld()
			h.awaitScreen("INSERT")
			assert.Contains(t, h.a.MustRun("cancel", h.ID), "cancelled")
			h.awaitTurn(api.OutcomeCancelled)
			assert.Equal(t, "next", h.turn("next").Last(model.User))
		})
	}
}

func TestRealAgentTakesTwoInterruptsAsOne(t *testing.T) {
	withEachHookedAgent(t, nil, func(h hookedAgent) {
		h.a.Model.Script(model.Reply{Hang: true})
		h.deliver("never answered")
		h.a.Model.AwaitHeld()
		h.cancel()
		h.a.Await("the agent to hang up", func() bool { return h.a.Model.Held() == 0 })
		h.a.Run("wait", "--timeout", "1s", h.ID) // Claude would take a quicker second press as a double press.
		h.cancel()
		h.awaitTurn(api.OutcomeCancelled)
		assert.Equal(h.t, "next", h.turn("next").Last(model.User))
	})
}

func TestRealAgentsWorkLastsUntilItHasAnsweredWhatWasTypedMeanwhile(t *testing.T) {
	withEachHookedAgent(t, nil, func(h hookedAgent) {
		h.a.Model.Script(model.Reply{Hang: true, Text: []string{"first reply"}}, model.Held("second", " reply"))
		h.deliver("sent")
		h.a.Model.AwaitHeld()
		h.Input(api.InputPaste, "typed meanwhile")
		h.awaitScreen("typed meanwhile")
		h.Input(api.InputKeys, "Enter")
		h.a.Await("the agent to queue it", func() bool {
			screen := strings.ToLower(h.Tmux().Screen())
			return strings.Contains(screen, "queued") || strings.Contains(screen, "to be submitted")
		})
		h.a.Model.Release()
		h.a.Model.AwaitHeld()
		assert.Equal(h.t, exitTimedOut, h.a.Run("wait", "--timeout", "2s", h.ID).Code)
		h.a.Model.Release()
		h.assertFinishedOnce()
		assert.Subset(h.t, h.said(), []string{"sent", "typed meanwhile", "second reply"})
	})
}

func TestRealAgentGetsAnApprovalsNoteWithTheToolsResult(t *testing.T) {
	withEachHookedAgent(t, nil, func(h hookedAgent) {
		approval := h.attempt("touch approved")
		h.a.Model.Reply("noted")
		h.respond(approval, api.Approve, "and use tabs")
		h.awaitTurn(api.OutcomeCompleted)
		assert.Contains(h.t, h.a.Model.LastRequest().Body, "and use tabs")
		assert.Len(h.t, h.a.Model.Requests(), 2)
		h.assertFinishedOnce()
	})
}

func TestRealAgentStartedAsACommandIsASessionOfThatAgent(t *testing.T) {
	for name, resume := range map[string][]string{"claude": {"env", "A=1", "claude", "--continue"}, "codex": {"codex", "resume", "--last"}} {
		t.Run(name, func(t *testing.T) {
			a := installHooked(t, name, nil)
			a.Restart()
			start := func(command ...string) *ttyAgent {
				return &ttyAgent{Session: a.Create(api.NewSession{Command: command, Worktree: new(false)}), a: a, t: t}
			}
			first := start(name)
			passStartUp(first, name).turn("remember this")
			first.Stop()

			second := start(append(resume, "from the command line")...)
			a.Model.Reply("remembered")
			second.awaitTurn(api.OutcomeCompleted)
			assert.True(t, a.Model.LastRequest().Has("remember this"))
			assert.Equal(t, name, second.Now().Agent)

			second.stopAndResume()
			assert.True(t, second.turn("and now?").Has("from the command line"))
			assert.Len(t, a.Model.Requests(), 3, "the command line's prompt is given once")
		})
	}
}

func TestRealCodexWorksUntilItsGoalIsMet(t *testing.T) {
	h := startHooked(t, "codex", nil)
	met := model.Reply{Tools: []model.Tool{{Namespace: "goals", Name: "update_goal", Input: model.Input{"status": "complete"}}}}
	h.a.Model.Script(model.Say("a step"), model.Say("another"), met, model.Say("met"))
	h.deliver("/goal make it green")
	h.awaitSaid("met")
	h.assertFinishedOnce()
}

func TestRealCodexsReviewIsATurn(t *testing.T) {
	h := startHooked(t, "codex", nil)
	h.turn("first")
	h.a.Model.Script(model.Held("looks", " fine"))
	h.deliver("/review the readme")
	h.a.Model.AwaitHeld()
	assert.False(t, h.AwaitStatus(api.Working).Finished)
	h.a.Model.Release()
	h.awaitTurn(api.OutcomeCompleted)
	h.a.MustRun("wait", h.ID)
}
