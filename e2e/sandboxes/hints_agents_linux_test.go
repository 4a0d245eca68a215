//go:build heavy

package sandboxes

import (
	"fmt"
	"testing"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/chat"
)

func TestRealClaudeCodeInDockerWorksOnceItsFirstRunDialogsAreAnsweredAsTheWarningSays(t *testing.T) {
	a := installSandboxed(t, "docker", harness.WithAgents("claude"))
	// Andon can't record its answers in a state file that is mounted read-only.
	a.WriteFile(a.Path("claude.json"), "{}")
	mount := fmt.Sprintf(`{source = %q, target = "/tmp/.claude.json"}`, a.Path("claude.json"))
	env := fmt.Sprintf(`ANTHROPIC_BASE_URL = %q, ANTHROPIC_AUTH_TOKEN = "dummy", CLAUDE_CONFIG_DIR = "/tmp"`, a.expose(a.Model.URL))
	a.WriteFile(a.Config, dockerAgentConfig(t, "claude", env, mount))
	a.Restart()
	a.Model.Reply("done")
	s := chat.NewTerminal(t, a.Andon, a.start(api.NewSession{Agent: "claude", Prompt: "hello"}))
	harness.AwaitLoggedHint(a.Andon, s.ID, "first-run dialogs, so answer them in its terminal")

	chat.AnswerClaudeFirstRun(s)

	s.AwaitTurn(api.OutcomeCompleted)
	s.Stop()
}
