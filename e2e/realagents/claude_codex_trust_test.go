//go:build heavy

package realagents

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
)

// Both agents trust a worktree if they trust its repository, with no help from Andon.
// Their other tests show that they ask in a repository that they do not trust.

func TestRealClaudeCodeTrustsTheWorktreeOfATrustedRepo(t *testing.T) {
	a := installReal(t, "claude")
	a.Env = append(a.Env, "ANTHROPIC_BASE_URL="+a.Model.URL, "ANTHROPIC_AUTH_TOKEN=dummy")
	a.WriteFile(a.Home+"/.claude.json", fmt.Sprintf(`{"hasCompletedOnboarding":true,"projects":{%q:{"hasTrustDialogAccepted":true}}}`, a.Repo))
	a.Model.Reply("done")
	s := startReal(t, a, "claude", "hello")

	s.AwaitTurn(api.OutcomeCompleted)
	assert.Empty(t, s.Events("escalation"))
}

func TestRealCodexTrustsTheWorktreeOfATrustedRepo(t *testing.T) {
	a := installReal(t, "codex")
	a.WriteFile(a.Home+"/.codex/config.toml", fmt.Sprintf(`model = "scripted"
		model_provider = "scripted"
		model_providers.scripted = {name = "scripted", base_url = "%s/v1"}
		projects.%q.trust_level = "trusted"`, a.Model.URL, a.Repo))
	a.Model.Reply("done")
	s := startReal(t, a, "codex", "hello")
	s.AnswerDialog("Hooks need review", "Down", "Enter")

	s.AwaitTurn(api.OutcomeCompleted)
	assert.Len(t, s.Events("escalation.opened"), 1)
}
