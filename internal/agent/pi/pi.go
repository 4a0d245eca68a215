// Package pi supports the Pi coding agent. It drives Pi in its RPC mode, which sends one JSON record
// a line and is described in docs/rpc.md in Pi's own package. Pi also loads extension.ts, which asks
// Andon about every tool call.
//
// Start with Definition, then read driver.go and events.go. The driver runs in the session's holder,
// and the code in fork.go runs in the worker.
package pi

import (
	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
)

const (
	codeNoModel          = "agent_not_logged_in"
	codeUnknownModel     = "model_refused"
	codeBudgetUnenforced = "budget_unenforceable"
)

// Definition describes Pi. It also covers any other program that the config says speaks Pi's protocol.
func Definition() agent.Definition {
	return agent.Definition{
		Name:              "pi",
		Command:           []string{"pi"},
		Protocol:          api.ProtocolPi,
		Fallback:          true,
		NewDriver:         newDriver,
		Capabilities:      []api.Capability{api.CanChat, api.CanModel, api.CanBudget, api.CanHistory},
		AsksApproval:      true,
		SteersDuringTools: true,
		ProtectedFiles:    []string{".pi"},
		ToolEnv: agent.ToolEnv{
			Variables: []string{"PI_CODING_AGENT", "PI_SESSION_ID", "PI_SESSION_FILE"},
			Marker:    "PI_CODING_AGENT",
			Settings:  []string{"PI_MODEL", "PI_PROVIDER", "PI_REASONING_LEVEL"},
		},
		History: historyFiles{},
	}
}
