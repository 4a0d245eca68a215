// Package opencode supports OpenCode, over ACP and with a plugin that reports what ACP leaves out.
// Start with Definition, then read plugin.go and plugin.js. The driver runs in the session's holder.
package opencode

import (
	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/agent/protocol/acp"
)

// Definition describes OpenCode.
func Definition() agent.Definition {
	return agent.Definition{
		Name:      "opencode",
		Command:   []string{"opencode", "acp"},
		Protocol:  api.ProtocolACP,
		NewDriver: acp.New,
		// A budget works because the plugin reports the cost of each request to the model.
		Capabilities:   []api.Capability{api.CanChat, api.CanModel, api.CanBudget},
		AsksApproval:   true,
		ProtectedFiles: []string{".opencode", "opencode.json", "opencode.jsonc"},
		ToolEnv: agent.ToolEnv{
			Variables: []string{"OPENCODE", "OPENCODE_PID", "OPENCODE_CLIENT"},
			Marker:    "OPENCODE",
			Settings:  []string{"AGENT=1"},
		},
	}
}
