// Package claude supports Claude Code, both in its own terminal interface and through its ACP adapter.
// Start with Definition and AdapterDefinition. The drivers run in the session's holder.
package claude

import (
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
)

// Definition describes Claude Code in its own terminal interface.
func Definition() agent.Definition {
	return agent.Definition{
		Name:           "claude",
		Command:        []string{"claude"},
		Protocol:       api.ProtocolTerminal,
		NewDriver:      newDriver,
		AsksApproval:   true,
		ProtectedFiles: protectedFiles(),
		ToolEnv:        toolEnv(),
		CommandLine: agent.CommandLine{
			NPMPackage: "@anthropic-ai/claude-code",
			BatchWords: strings.Fields(`-p --print -h --help -v --version --bg --background --bare --safe-mode
				--cloud --desktop --tmux accept-program agents attach auth auto-mode config doctor gateway import install kill logs mcp
				plugin plugins purge remote-control respawn rm setup-token stop ultrareview update upgrade`),
		},
	}
}

// AdapterDefinition describes claude-agent-acp, the adapter through which Claude Code speaks ACP.
// It has no default command, so it is used only by an agent that the user adds to the config.
func AdapterDefinition() agent.Definition {
	return agent.Definition{
		Name:           "claude-agent-acp",
		Protocol:       api.ProtocolACP,
		NewDriver:      newAdapterDriver,
		Capabilities:   []api.Capability{api.CanChat, api.CanModel},
		AsksApproval:   true,
		ProtectedFiles: protectedFiles(),
		ToolEnv:        toolEnv(),
	}
}

func protectedFiles() []string { return []string{".claude", ".mcp.json"} }

func toolEnv() agent.ToolEnv {
	return agent.ToolEnv{
		Variables: []string{
			"CLAUDECODE", "CLAUDE_PID", "CLAUDE_PROJECT_DIR",
			"CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_EXECPATH", "CLAUDE_CODE_SSE_PORT", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_SESSION_ATTENDED",
			"CLAUDE_CODE_CHILD_*", "CLAUDE_CODE_MESSAGING_*", "CLAUDE_CODE_STARTER_*", "CLAUDE_CODE_PERSONS_*",
		},
		Marker:   "CLAUDECODE",
		Settings: []string{"CLAUDE_EFFORT", "GIT_EDITOR=true"},
	}
}
