// Package codex supports OpenAI's Codex in its own terminal interface.
// Start with Definition. The driver runs in the session's holder.
package codex

import (
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
)

// Definition describes Codex.
func Definition() agent.Definition {
	return agent.Definition{
		Name:           "codex",
		Command:        []string{"codex"},
		Protocol:       api.ProtocolTerminal,
		NewDriver:      newDriver,
		AsksApproval:   true,
		ProtectedFiles: []string{".codex"},
		ToolEnv: agent.ToolEnv{
			Variables: []string{
				"CODEX_CI", "CODEX_VERSION", "CODEX_SESSION_ID", "CODEX_THREAD_ID", "CODEX_TOOL_CALL_ID",
				"CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED",
			},
			Marker:   "CODEX_CI",
			Settings: []string{"NO_COLOR=1", "PAGER=cat", "GIT_PAGER=cat", "GH_PAGER=cat"},
		},
		CommandLine: agent.CommandLine{
			NPMPackage: "@openai/codex",
			BatchWords: strings.Fields(`-h --help -V --version --cloud --remote a agents app-server apply archive cloud
				completion debug delete doctor e exec exec-server features help login logout mcp mcp-server migrate-nfs-db
				migrate-rollouts plugin queue remote-control review sandbox unarchive update`),
		},
	}
}
