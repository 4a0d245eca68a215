//go:build heavy

package e2e_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/model"
)

const codexConfig = `model = "scripted"
model_provider = "scripted"
approval_policy = "never"
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false

[analytics]
enabled = false

[sandbox_workspace_write]
exclude_slash_tmp = true

[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
wire_api = "responses"

[[hooks.Stop]]
hooks = [{ type = "command", command = "touch ~/own-hook-ran" }]
`

func TestRealCodexGetsItsFirstPromptOnlyAfterItsDialogs(t *testing.T) {
	a := installReal(t, "codex")
	a.WriteFile(a.Path("home/.codex/config.toml"), fmt.Sprintf(codexConfig, a.Model.URL))
	outside := a.Path("home/outside.txt")
	patch := "apply_patch <<'END'\n*** Begin Patch\n*** Add File: " + outside + "\n+hi\n*** End Patch\nEND"
	a.Model.Script(model.Call("exec_command", model.Input{"cmd": patch}), model.Say("patched"))
	s := startReal(t, a, "codex", "logout")
	s.choose("Trust this folder?", "Enter")
	s.choose("Hooks need review", "Down", "Enter")

	approval := s.awaitAsked(outside)
	assert.Equal(t, &api.Subject{Tool: api.SubjectWrite, Target: outside}, approval.Subject)
	s.respond(approval, api.Approve, "")
	s.awaitTurn(api.OutcomeCompleted)
	assert.Equal(t, "logout", a.Model.LastRequest().Last(model.User))
	assert.Equal(t, "hi\n", a.ReadFile(outside))
}

func TestRealCodexThatIsNotLoggedInShowsItsSignIn(t *testing.T) {
	a := installReal(t, "codex")
	a.WriteFile(a.Path("home/.codex/config.toml"), "check_for_update_on_startup = false\n[analytics]\nenabled = false\n")
	s := startReal(t, a, "codex", "count to two")

	assert.True(t, s.awaitAsked("Sign in").InTerminal)
	assert.Equal(t, api.MessageQueued, s.Snapshot().Messages[0].State)
}

func TestRealCodexIsDrivenThroughItsTerminal(t *testing.T) {
	const prompt = "--help me count"
	a := installReal(t, "codex")
	config := fmt.Sprintf(codexConfig, a.Model.URL)
	a.WriteFile(a.Path("home/.codex/config.toml"), config)
	a.Model.Script(model.Held("one", " two"))
	r := realAgent{
		ttyAgent: startReal(t, a, "codex", prompt), summon: "Right", dialog: "Yes, proceed", yes: "y", no: "\x1b",
		shell: func(command string) model.Reply {
			return model.Call("exec_command", model.Input{
				"cmd": command, "yield_time_ms": 30000, "sandbox_permissions": "require_escalated", "justification": "scripted",
			})
		},
	}

	r.choose("Trust this folder?", "Enter")
	r.choose("Hooks need review", "Down", "Enter")
	r.checkFirstTurnOutlivesTheCore(prompt)
	r.checkApprovals()
	r.checkCancelAndSteer()
	r.checkMessages()
	r.checkResume(prompt)
	r.checkTraces()
	// Codex itself adds what the user chose to trust.
	now := a.ReadFile(a.Path("home/.codex/config.toml"))
	assert.Contains(t, now, config)
	assert.NotContains(t, now, "' hook")
}
