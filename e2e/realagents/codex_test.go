//go:build heavy

package realagents

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
)

const codexConfig = `model = "scripted"
model_provider = "scripted"

[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
wire_api = "responses"

[[hooks.Stop]]
hooks = [{ type = "command", command = "touch ~/own-hook-ran" }]
`

func TestRealCodexGetsItsFirstPromptAfterItsDialogsAndAsksWhateverItsConfigSays(t *testing.T) {
	a := installReal(t, "codex")
	const neverAsk = "approval_policy = \"never\"\nsandbox_mode = \"danger-full-access\"\n"
	a.WriteFile(a.Path("home/.codex/config.toml"), neverAsk+fmt.Sprintf(codexConfig, a.Model.URL))
	folder, err := os.MkdirTemp("/var/tmp", "andon") //nolint:usetesting // Codex may write anywhere in /tmp
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(folder) })
	outside := filepath.Join(folder, "outside.txt")
	patch := "apply_patch <<'END'\n*** Begin Patch\n*** Add File: " + outside + "\n+hi\n*** End Patch\nEND"
	a.Model.Script(model.Call("exec_command", model.Input{"cmd": patch}), model.Say("patched"))
	s := startReal(t, a, "codex", "logout")
	s.AnswerDialog("Trust this folder?", "Enter")
	s.AnswerDialog("Hooks need review", "Down", "Enter")

	approval := s.AwaitEscalation(outside)
	assert.Equal(t, &api.Subject{Tool: api.SubjectWrite, Target: outside}, approval.Subject)
	s.Respond(approval, api.Approve, "")
	s.AwaitTurn(api.OutcomeCompleted)
	assert.Equal(t, "logout", a.Model.LastRequest().Last(model.User))
	assert.Equal(t, "hi\n", a.ReadFile(outside))
}

func TestRealCodexThatIsNotLoggedInShowsItsSignIn(t *testing.T) {
	a := installReal(t, "codex")
	s := startReal(t, a, "codex", "count to two")

	assert.True(t, s.AwaitEscalation("Sign in").InTerminal)
	assert.Equal(t, api.MessageQueued, s.Snapshot().Messages[0].State)
}

func TestRealCodexIsDrivenThroughItsTerminal(t *testing.T) {
	const prompt = "--help me count"
	a := installReal(t, "codex")
	config := fmt.Sprintf(codexConfig, a.Model.URL)
	a.WriteFile(a.Path("home/.codex/config.toml"), config)
	a.Model.Script(model.Held("one", " two"))
	r := realAgent{
		Terminal: startReal(t, a, "codex", prompt), showKey: "Right", dialog: "Yes, proceed", yes: "y", no: "\x1b",
		shell: func(command string) model.Reply {
			return model.Call("exec_command", model.Input{
				"cmd": command, "yield_time_ms": 30000, "sandbox_permissions": "require_escalated", "justification": "scripted",
			})
		},
	}

	r.AnswerDialog("Trust this folder?", "Enter")
	r.AnswerDialog("Hooks need review", "Down", "Enter")
	r.checkFirstTurnOutlivesTheCore(prompt)
	r.checkApprovals()
	r.checkCancelAndSteer()
	r.checkMessages()
	r.checkResume(prompt)
	r.checkNoStrayFiles()
	// Codex itself adds what the user chose to trust.
	now := a.ReadFile(a.Path("home/.codex/config.toml"))
	assert.Contains(t, now, config)
	assert.NotContains(t, now, "' hook")
}
