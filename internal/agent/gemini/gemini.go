// Package gemini supports Gemini CLI, over ACP.
// Start with Definition. The driver runs in the session's holder.
package gemini

import (
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/agent/protocol/acp"
)

// Definition describes Gemini CLI.
func Definition() agent.Definition {
	return agent.Definition{
		Name:           "gemini",
		Command:        []string{"gemini", "--acp"},
		Protocol:       api.ProtocolACP,
		NewDriver:      newDriver,
		Capabilities:   []api.Capability{api.CanChat, api.CanModel},
		AsksApproval:   true,
		ProtectedFiles: []string{".gemini"},
		ToolEnv: agent.ToolEnv{
			Variables: []string{"GEMINI_CLI"},
			Marker:    "GEMINI_CLI",
			Settings:  []string{"GEMINI_CLI_NO_RELAUNCH"},
		},
	}
}

// askPolicy makes Gemini ask before every command and write. An admin policy outranks the approval mode, and
// the user's and the repo's settings. Without an argsPattern, Gemini would still run commands that it considers harmless.
const askPolicy = `[[rule]]
toolName = ["run_shell_command", "write_file", "replace"]
argsPattern = "."
decision = "ask_user"
priority = 0
`

func newDriver(c *agent.Controller) agent.Driver {
	return acp.NewDriver(c, func(*acp.Driver) acp.Quirks {
		return acp.Quirks{
			Prepare: func(argv, env []string) ([]string, []string, error) { return prepare(c, argv, env) },
			// Gemini's authenticate would also rewrite the user's settings, and may delete their login.
			FindsOwnLogin:  true,
			LoginHint:      "run gemini in the repo, trust the folder and sign in, or set GEMINI_API_KEY",
			ToolName:       toolName,
			TitleIsCommand: true,
		}
	})
}

func prepare(c *agent.Controller, argv, env []string) (newArgv, newEnv []string, err error) {
	policy, err := c.Files.WriteToHome("ask.toml", []byte(askPolicy))
	if err != nil {
		return nil, nil, err
	}
	env, err = inheritTrust(c, env)
	return append(argv, "--admin-policy", policy), env, err
}

// toolName reads the tool's name from the start of a call's id.
func toolName(update sdk.ToolCallUpdate) string {
	if name, _, found := strings.Cut(string(update.ToolCallId), "__"); found {
		return name
	}
	return ""
}
