//go:build heavy

package sandboxes

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/chat"
	"github.com/andon/andon/e2e/harness/rig"
)

// worksUnattendedInDocker checks that an agent runs a command without asking anything, and remembers the conversation after a resume.
func worksUnattendedInDocker(a *sandboxed, agent, config string, run model.Reply) {
	t := a.t
	a.WriteFile(a.Config, config)
	a.Restart()
	a.Model.Script(run, model.Say("done"))
	request := api.NewSession{Agent: agent, Prompt: "remember the word quince", Settings: api.Settings{Approvals: api.AutoApprove}}
	s := chat.NewTerminal(t, a.Andon, a.start(request))
	t.Cleanup(func() {
		if t.Failed() && s.Get().Status != api.Ended {
			t.Log(s.Tmux().Screen())
		}
	})
	s.AwaitTurn(api.OutcomeCompleted)
	assert.Equal(t, []string{"added made"}, a.changes(s.Session))

	s.Stop()
	harness.Must(a.Client.Resume(a.Context(), s.ID))(t)
	a.awaitBoot(s.Session, func(now api.Session) bool { return now.Status.Running() })
	a.Model.Reply("quince")
	a.MustRun("send", s.ID, "which word?")
	s.AwaitTurn(api.OutcomeCompleted)
	assert.True(t, a.Model.LastRequest().Has("remember the word quince"))
	assert.Empty(t, s.Events("escalation", "agent.warned"))
	s.Stop()
}

// dockerAgentConfig returns a config that runs an installed agent in a container, with these variables and extra mounts.
func dockerAgentConfig(t *testing.T, agent, env string, mounts ...string) string {
	t.Helper()
	docker := rig.Docker(t)
	mountsLine, command := docker.Agent(t, agent, mounts...)
	return docker.Config(rig.Git, mountsLine) + fmt.Sprintf("[agents.%s]\ncommand = [%q]\nenv = {%s}\n", agent, command[0], env)
}

func TestRealClaudeCodeWorksUnattendedInDocker(t *testing.T) {
	t.Parallel()
	for _, login := range []string{"ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"} {
		t.Run(login, func(t *testing.T) {
			a := installSandboxed(t, "docker", harness.WithAgents("claude"))
			env := fmt.Sprintf(`ANTHROPIC_BASE_URL = %q, %s = "a-dummy-that-is-longer-than-twenty"`, a.expose(a.Model.URL), login)
			worksUnattendedInDocker(a, "claude", dockerAgentConfig(t, "claude", env), model.Call("Bash", model.Input{"command": "touch made"}))
		})
	}
}

func TestRealCodexWorksUnattendedInDocker(t *testing.T) {
	t.Parallel()
	touch := model.Call("exec_command", model.Input{"cmd": "touch made"})
	t.Run("key", func(t *testing.T) {
		a := installSandboxed(t, "docker", harness.WithAgents("codex"))
		env := fmt.Sprintf(`OPENAI_BASE_URL = "%s/v1", OPENAI_API_KEY = "dummy"`, a.expose(a.Model.URL))
		worksUnattendedInDocker(a, "codex", dockerAgentConfig(t, "codex", env), touch)
	})
	t.Run("login", func(t *testing.T) {
		a := installSandboxed(t, "docker", harness.WithAgents("codex"))
		home := a.Path("codex")
		a.WriteFile(home+"/auth.json", `{"OPENAI_API_KEY": "dummy"}`)
		a.WriteFile(home+"/config.toml", fmt.Sprintf(`openai_base_url = "%s/v1"`, a.expose(a.Model.URL)))
		require.NoError(t, os.Chmod(home, 0o777))
		mount := fmt.Sprintf(`{source = %q, target = "/codex", writable = true}`, home)
		worksUnattendedInDocker(a, "codex", dockerAgentConfig(t, "codex", `CODEX_HOME = "/codex"`, mount), touch)
	})
}
