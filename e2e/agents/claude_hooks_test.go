package agents

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/chat"
)

func TestAnApprovalFromAHookIsAnsweredInTheInboxOrInTheTerminal(t *testing.T) {
	s := chat.StartMimic(t, api.NewSession{Agent: "claude", Prompt: "tool"})
	approval := s.AwaitEscalation("make clean")
	assert.Equal(t, &api.Subject{Tool: api.SubjectCommand, Target: "make clean"}, approval.Subject)
	s.Respond(approval, api.Deny, "not now")
	s.AwaitTurn(api.OutcomeCompleted)
	s.AwaitMimicLog("tool", `{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"deny","message":"not now"}}}`)

	s.Send("tool")
	approval = s.AwaitEscalation("make clean")
	s.Type("y")
	assert.Equal(t, api.Approve, s.AwaitClosed(approval))
	s.AwaitTurn(api.OutcomeCompleted)

	s.Send("tool")
	approval = s.AwaitEscalation("make clean")
	s.Type("n")
	assert.Equal(t, api.Deny, s.AwaitClosed(approval))
	s.AwaitTurn(api.OutcomeCancelled)
	assert.Equal(t, []api.Outcome{api.OutcomeDenied, api.OutcomeCompleted, api.OutcomeDenied}, s.ToolOutcomes())
}

func TestAQuestionBehindASpinnerIsAskedEvenWithAutomaticApprovals(t *testing.T) {
	s := chat.StartMimic(t, api.NewSession{Agent: "claude", Prompt: "tool", Settings: api.Settings{Approvals: api.AutoApprove}})
	s.AwaitTurn(api.OutcomeCompleted)
	s.Send("question")

	question := s.AwaitEscalation("Which colour?")
	assert.Equal(t, []string{"Red", "Blue"}, question.Options)
	assert.False(t, s.AwaitStatus(api.Prompting).StatusGuessed)
	s.Respond(question, api.Reply, "Blue")
	s.AwaitTurn(api.OutcomeCompleted)
	assert.Contains(t, s.MimicLog()[3], `"answers":{"Which colour?":"Blue"}`)
	assert.Len(t, s.Events("escalation.opened"), 1)
}

func TestEscapeEndsATurnButTheHooksOfNestedAgentsDoNot(t *testing.T) {
	s := chat.StartMimic(t, api.NewSession{Agent: "claude", Prompt: "nested"})
	s.AwaitMimicLog("nested", "passed on")
	s.Andon.WriteFile(s.Path("go"), "")
	s.AwaitTurn(api.OutcomeCompleted)

	s.Deliver("spin")
	s.Input(api.InputKeys, "Escape")
	s.AwaitTurn(api.OutcomeCancelled)
	assert.Len(t, s.Events("turn.started"), 2)
}

func TestAnAgentWithHooksResumesOnlyAConversationThatHadATurn(t *testing.T) {
	s := chat.StartMimic(t, api.NewSession{Agent: "claude"})
	s.AwaitStatus(api.Idle)
	s.StopAndResume()
	s.Deliver("first")
	s.AwaitTurn(api.OutcomeCompleted)
	s.StopAndResume()
	s.Deliver("second")
	s.AwaitTurn(api.OutcomeCompleted)

	s.AwaitMimicLog("first", "resumed", "second")
	assert.Equal(t, api.Usage{InputTokens: 20, OutputTokens: 4}, s.Get().Usage, "each reply counts once, at an unknown cost")
}

func TestAFirstPromptIsTypedSoThatNoOtherUserSeesItInAnArgv(t *testing.T) {
	s := chat.StartMimic(t, api.NewSession{Agent: "claude", Prompt: "keep this private"}) // The stand-in ignores arguments.
	s.AwaitTurn(api.OutcomeCompleted)
	s.AwaitMimicLog("keep this private")
}

func TestASessionDoesNotInheritTheVariablesOfAnAgentThatStartedAndon(t *testing.T) {
	outer := []string{"CLAUDECODE=1", "CLAUDE_CODE_CHILD_SESSION=1", "CODEX_CI=1", "NO_COLOR=1", "PI_SESSION_ID=p", "OPENCODE=1", "GEMINI_CLI=1"}
	own := []string{"CLAUDE_CODE_USE_BEDROCK=1", "CODEX_HOME=/x", "PI_OFFLINE=1", "OPENCODE_CONFIG=/y", "PAGER=less", "AGENT=1x"}
	a := harness.Start(t, harness.WithEnv(outer...), harness.WithEnv(own...))
	output := a.Create(api.NewSession{Command: []string{"/bin/sh", "-c", "echo; env; echo listed; cat"}})
	output.AwaitRunning()

	env := output.AwaitOutput("listed")
	for _, variable := range outer {
		assert.NotContains(t, env, "\n"+variable)
	}
	for _, variable := range own {
		assert.Contains(t, env, "\n"+variable)
	}
}
