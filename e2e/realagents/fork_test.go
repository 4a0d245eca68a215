//go:build heavy

package realagents

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
	"github.com/andon/andon/e2e/harness"
)

func TestAForkOfRealClaudeCodeToPiGetsTheAnswerThePlanAndRelativePaths(t *testing.T) {
	a := installClaudeCode(t)
	harness.WithPi()(a)
	a.Env = append(a.Env, "ANTHROPIC_AUTH_TOKEN=dummy")
	s := startReal(t, a, "claude", "paint the shed")
	s.AnswerDialog("Trust this", "Down", "Enter")
	a.Model.Script(model.Call("Read", model.Input{"file_path": s.Path("README.md")}),
		model.Call("AskUserQuestion", model.Input{"questions": []model.Input{{
			"question": "Which colour?", "header": "Colour", "multiSelect": false,
			"options": []model.Input{{"label": "Red", "description": "warm"}, {"label": "Blue", "description": "cool"}},
		}}}), model.Call("EnterPlanMode", model.Input{}))
	s.Respond(s.AwaitEscalation("Which colour?"), api.Reply, "Blue")

	a.Await("Claude to name its plan's file", func() bool { return len(a.Model.Requests()) == 4 })
	planFile := regexp.MustCompile(regexp.QuoteMeta(a.Home) + `/\.claude/plans/[\w-]+\.md`).FindString(a.Model.LastRequest().Body)
	require.NotEmpty(t, planFile)
	a.Model.Script(model.Call("Write", model.Input{"file_path": planFile, "content": "Sand it, then paint it."}),
		model.Call("ExitPlanMode", model.Input{}), model.Say("ready"))
	plan := s.AwaitEscalation("plan")
	s.Respond(plan, api.Reply, plan.Options[0])
	s.AwaitTurn(api.OutcomeCompleted)

	a.Model.Reply("taken over")
	fork := harness.Must(a.Client.Fork(a.Context(), s.ID, api.NewFork{NewSession: api.NewSession{Agent: "pi"}}))(t)
	a.MustRun("wait", fork.ID)

	handover := a.Model.LastRequest().Last(model.User)
	for _, part := range []string{"paint the shed", "Which colour?", "answered: Blue", "Sand it, then paint it.", "Read on ./README.md"} {
		assert.Contains(t, handover, part)
	}
	for _, part := range []string{"AskUserQuestion", "ExitPlanMode", s.Get().Worktree.Path} {
		assert.NotContains(t, handover, part)
	}
}
