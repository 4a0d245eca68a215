//go:build heavy

package realagents

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/chat"
)

// checkHooksRun sends a message, and checks that the agent reports the turn and can resume the conversation.
func checkHooksRun(s *chat.Terminal) {
	s.T.Helper()
	s.RunTurn("with hooks")
	assert.False(s.T, s.Get().StatusGuessed)
	s.StopAndResume()
	s.Andon.Model.Reply("done")
	s.Deliver("after a resume")
	s.Andon.Await("the model to be asked", func() bool { return s.Andon.Model.LastRequest().Has("after a resume") })
	assert.True(s.T, s.Andon.Model.LastRequest().Has("without hooks"))
}

func TestRealClaudeCodeRunsItsHooksOnceTheWarningIsFollowed(t *testing.T) {
	a := installHooked(t, "claude", nil)
	settings := a.Path("home/.claude/settings.json")
	a.WriteFile(settings, `{"disableAllHooks": true}`)
	a.Model.Script(model.Say("first answer"))
	s := startReal(t, a, "claude", "without hooks")
	s.AnswerDialog("Trust this", "Down", "Enter")
	harness.AwaitLoggedHint(a, s.ID, "remove disableAllHooks from Claude Code's settings")
	s.AwaitScreen("first answer")

	a.WriteFile(settings, `{}`)
	a.Model.Otherwise(func(model.Request) model.Reply { return model.Say("ok") })
	a.Await("Claude Code to reload its settings", func() bool {
		s.Deliver("are the hooks on?")
		return len(s.Events("turn.started")) > 0
	})
	s.Turns = len(s.Events("turn.started"))
	s.AwaitEvents("turn.finished", s.Turns)

	checkHooksRun(s)
}

func TestRealCodexRunsItsHooksOnceTheWarningIsFollowed(t *testing.T) {
	a := installHooked(t, "codex", nil)
	a.Model.Script(model.Say("first answer"))
	s := startReal(t, a, "codex", "without hooks")
	s.AnswerDialog("Trust this folder?", "Enter")
	s.AnswerDialog("Hooks need review", "Down", "Down", "Enter")
	harness.AwaitLoggedHint(a, s.ID, "type /hooks in its terminal, and trust them")
	s.AwaitScreen("first answer")

	s.Type("/hooks")
	s.AwaitScreen("› /hooks")
	s.Input(api.InputKeys, "Enter")
	s.AwaitScreen("trust all")
	s.Type("t")
	a.Await("Codex to trust the hooks", func() bool { return !strings.Contains(s.Tmux().Screen(), "trust all") })
	s.Input(api.InputKeys, "Escape")

	checkHooksRun(s)
}

func TestRealGeminiStartsOnceItHasTheKeyThatItsHintNames(t *testing.T) {
	a := installACPAgent(t, "gemini")
	a.Env = append(a.Env, "GOOGLE_GEMINI_BASE_URL="+a.Model.URL)
	a.WriteFile(a.Home+"/.gemini/settings.json", `{"security": {"auth": {"selectedType": "gemini-api-key"}}}`)
	a.Restart()
	a.Model.Reply("logged in")
	const start = "andon new --agent gemini --model gemini-2.5-pro hello"

	require.Contains(t, harness.SpawnLine(a, start).Wait().Stdout, "or set GEMINI_API_KEY, then try again")

	log := harness.MustRunLine(t, a, `id=$(GEMINI_API_KEY=dummy `+start+`); andon wait $id; andon logs $id`)
	assert.Contains(t, log, "logged in")
}

func TestRealClaudeCodeGetsItsFirstPromptAfterTheDialogsOfItsFirstRun(t *testing.T) {
	a := installReal(t, "claude")
	a.Env = append(a.Env, "ANTHROPIC_BASE_URL="+a.Model.URL, "ANTHROPIC_AUTH_TOKEN=dummy")
	a.Model.Reply("done")
	s := startReal(t, a, "claude", "hello")

	chat.AnswerClaudeFirstRun(s)

	s.AwaitTurn(api.OutcomeCompleted)
	assert.Equal(t, "hello", a.Model.LastRequest().Last(model.User))
}
