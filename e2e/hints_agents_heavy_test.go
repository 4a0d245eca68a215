//go:build heavy

package e2e_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
)

// checkHooksRun sends a message, and checks that the agent reports the turn and can resume the conversation.
func checkHooksRun(s *ttyAgent) {
	s.t.Helper()
	s.turn("with hooks")
	assert.False(s.t, s.Now().StatusGuessed)
	s.stopAndResume()
	s.a.Model.Reply("done")
	s.deliver("after a resume")
	s.a.Await("the model to be asked", func() bool { return s.a.Model.LastRequest().Has("after a resume") })
	assert.True(s.t, s.a.Model.LastRequest().Has("without hooks"))
}

func TestRealClaudeCodeRunsItsHooksOnceTheWarningIsFollowed(t *testing.T) {
	a := installHooked(t, "claude", nil)
	settings := a.Path("home/.claude/settings.json")
	a.WriteFile(settings, `{"disableAllHooks": true}`)
	a.Model.Script(model.Say("first answer"))
	s := startReal(t, a, "claude", "without hooks")
	s.choose("Trust this", "Down", "Enter")
	awaitLoggedHint(a, s.ID, "remove disableAllHooks from Claude Code's settings")
	s.awaitScreen("first answer")

	a.WriteFile(settings, `{}`)
	a.Model.Otherwise(func(model.Request) model.Reply { return model.Say("ok") })
	a.Await("Claude Code to reload its settings", func() bool {
		s.deliver("are the hooks on?")
		return len(s.Events("turn.started")) > 0
	})
	s.turns = len(s.Events("turn.started"))
	s.AwaitEvents("turn.finished", s.turns)

	checkHooksRun(s)
}

func TestRealCodexRunsItsHooksOnceTheWarningIsFollowed(t *testing.T) {
	a := installHooked(t, "codex", nil)
	a.Model.Script(model.Say("first answer"))
	s := startReal(t, a, "codex", "without hooks")
	s.choose("Trust this folder?", "Enter")
	s.choose("Hooks need review", "Down", "Down", "Enter")
	awaitLoggedHint(a, s.ID, "type /hooks in its terminal, and trust them")
	s.awaitScreen("first answer")

	s.Type("/hooks")
	s.awaitScreen("› /hooks")
	s.Input(api.InputKeys, "Enter")
	s.awaitScreen("trust all")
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

	followHints(t, a, []hintCase{
		{"", start, "or set GEMINI_API_KEY, then try again", `id=$(GEMINI_API_KEY=dummy ` + start + `); andon wait $id; andon logs $id`, `logged in`},
	})
}

func TestRealClaudeCodeGetsItsFirstPromptAfterTheDialogsOfItsFirstRun(t *testing.T) {
	a := installReal(t, "claude")
	a.Env = append(a.Env, "ANTHROPIC_BASE_URL="+a.Model.URL, "ANTHROPIC_AUTH_TOKEN=dummy")
	a.Model.Reply("done")
	s := startReal(t, a, "claude", "hello")

	answerClaudesFirstRun(s)

	s.awaitTurn(api.OutcomeCompleted)
	assert.Equal(t, "hello", a.Model.LastRequest().Last(model.User))
}

func answerClaudesFirstRun(s *ttyAgent) {
	s.t.Helper()
	s.choose("Light mode", "Enter")
	s.choose("Security notes", "Enter")
	s.choose("Trust this", "Down", "Enter")
}
