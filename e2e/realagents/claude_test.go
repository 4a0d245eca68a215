//go:build heavy

package realagents

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
	"github.com/andon/andon/e2e/harness"
)

func installClaudeCode(t *testing.T) *harness.Andon {
	t.Helper()
	a := installReal(t, "claude")
	a.Env = append(a.Env, "ANTHROPIC_BASE_URL="+a.Model.URL)
	a.WriteFile(a.Path("home/.claude.json"), `{"hasCompletedOnboarding":true}`)
	return a
}

func TestRealClaudeCodeIsDrivenThroughItsTerminal(t *testing.T) {
	const (
		prompt   = "--help me count"
		settings = `{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"touch ~/own-hook-ran"}]}]}}`
	)
	a := installClaudeCode(t)
	a.Env = append(a.Env, "ANTHROPIC_AUTH_TOKEN=dummy", "CLAUDECODE=1", "CLAUDE_CODE_CHILD_SESSION=1")
	a.WriteFile(a.Path("home/.claude/settings.json"), settings)
	a.Model.Script(model.Held("one", " two"))
	r := realAgent{
		Terminal: startReal(t, a, "claude", prompt), dialog: "Do you want to proceed?", yes: "1", no: "\x1b",
		shell: func(command string) model.Reply { return model.Call("Bash", model.Input{"command": command}) },
	}

	r.AnswerDialog("Trust this", "Down", "Enter")
	r.checkFirstTurnOutlivesTheCore(prompt)
	r.checkApprovals()
	r.checkClaudesQuestions()
	r.checkCancelAndSteer()
	r.checkMessages()
	r.checkResume(prompt)
	r.checkNoStrayFiles()
	assert.JSONEq(t, settings, a.ReadFile(a.Path("home/.claude/settings.json")))
}

func (r realAgent) checkClaudesQuestions() {
	r.Andon.Model.Script(model.Call("AskUserQuestion", model.Input{"questions": []model.Input{{
		"question": "Which colour?", "header": "Colour", "multiSelect": false,
		"options": []model.Input{{"label": "Red", "description": "warm"}, {"label": "Blue", "description": "cool"}},
	}}}), model.Call("EnterPlanMode", model.Input{}), model.Call("ExitPlanMode", model.Input{}), model.Say("blue it is"))
	r.Deliver("ask me")
	r.Respond(r.AwaitEscalation("Which colour?"), api.Reply, "Blue")
	plan := r.AwaitEscalation("plan")
	assert.Equal(r.T, api.Question, plan.Kind)
	r.Respond(plan, api.Reply, plan.Options[0])
	r.AwaitTurn(api.OutcomeCompleted)

	assert.True(r.T, r.Andon.Model.LastRequest().Has(`"Which colour?"="Blue"`))
	assert.Contains(r.T, r.Andon.Model.LastRequest().Last(model.ToolResult), "approved")
}

func TestRealClaudeCodeThatIsNotLoggedInFailsItsTurn(t *testing.T) {
	s := startReal(t, installClaudeCode(t), "claude", "doctor")
	s.AnswerDialog("Trust this", "Down", "Enter")

	assert.Contains(t, s.AwaitTurn(api.OutcomeFailed), "Not logged in")
	s.Deliver("again")
	s.AwaitTurn(api.OutcomeFailed)
	assert.False(t, s.Get().Finished)
}
