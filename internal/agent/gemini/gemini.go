// Package gemini supports Gemini CLI, over ACP.
// Start with Definition. The driver runs in the session's holder.
package gemini

import (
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
		NewDriver:      acp.New,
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
