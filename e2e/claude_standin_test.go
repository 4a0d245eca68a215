package e2e_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

func TestAnApprovalByHookIsAnsweredInTheInboxOrAtTheKeys(t *testing.T) {
	s := startMimic(t, api.NewSession{Agent: "claude", Prompt: "tool"})
	approval := s.awaitAsked("make clean")
	assert.Equal(t, &api.Subject{Tool: api.SubjectCommand, Target: "make clean"}, approval.Subject)
	s.respond(approval, api.Deny, "not now")
	s.awaitTurn(api.OutcomeCompleted)
	s.awaitLogged("tool", `{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"deny","message":"not now"}}}`)

	s.send("tool")
	approval = s.awaitAsked("make clean")
	s.Type("y")
	assert.Equal(t, api.Approve, s.awaitClosed(approval))
	s.awaitTurn(api.OutcomeCompleted)

	s.send("tool")
	approval = s.awaitAsked("make clean")
	s.Type("n")
	assert.Equal(t, api.Deny, s.awaitClosed(approval))
	s.awaitTurn(api.OutcomeCancelled)
	assert.Equal(t, []api.Outcome{api.OutcomeDenied, api.OutcomeCompleted, api.OutcomeDenied}, s.toolOutcomes())
}

func TestAQuestionBehindASpinnerIsAskedEvenWithAutomaticApprovals(t *testing.T) {
	s := startMimic(t, api.NewSession{Agent: "claude", Prompt: "tool", Settings: api.Settings{Approvals: api.AutoApprove}})
	s.awaitTurn(api.OutcomeCompleted)
	s.send("question")

	question := s.awaitAsked("Which colour?")
	assert.Equal(t, []string{"Red", "Blue"}, question.Options)
	assert.False(t, s.AwaitStatus(api.Prompting).StatusGuessed)
	s.respond(question, api.Reply, "Blue")
	s.awaitTurn(api.OutcomeCompleted)
	assert.Contains(t, s.logged()[3], `"answers":{"Which colour?":"Blue"}`)
	assert.Len(t, s.Events("escalation.opened"), 1)
}

func TestOtherAgentsHooksDoNotEndTheTurnAndEscDoes(t *testing.T) {
	s := startMimic(t, api.NewSession{Agent: "claude", Prompt: "nested"})
	s.awaitLogged("nested", "passed on")
	s.a.WriteFile(s.Path("go"), "")
	s.awaitTurn(api.OutcomeCompleted)

	s.deliver("spin")
	s.Input(api.InputKeys, "Escape")
	s.awaitTurn(api.OutcomeCancelled)
	assert.Len(t, s.Events("turn.started"), 2)
}

func TestAnAgentWithHooksResumesOnlyAConversationThatHadATurn(t *testing.T) {
	s := startMimic(t, api.NewSession{Agent: "claude"})
	s.AwaitStatus(api.Idle)
	s.stopAndResume()
	s.deliver("first")
	s.awaitTurn(api.OutcomeCompleted)
	s.stopAndResume()
	s.deliver("second")
	s.awaitTurn(api.OutcomeCompleted)

	s.awaitLogged("first", "resumed", "second")
	assert.Equal(t, api.Usage{InputTokens: 20, OutputTokens: 4}, s.Now().Usage, "each reply counts once, at an unknown cost")
}

func TestAFirstPromptIsTypedSoThatNoOtherUserSeesItInAnArgv(t *testing.T) {
	s := startMimic(t, api.NewSession{Agent: "claude", Prompt: "keep this private"}) // The stand-in ignores arguments.
	s.awaitTurn(api.OutcomeCompleted)
	s.awaitLogged("keep this private")
}

func TestAnAgentDoesNotLearnThatAndonWasStartedInsideAnother(t *testing.T) {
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
