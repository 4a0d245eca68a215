package serve

import (
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/agent/aider"
	"github.com/andon/andon/internal/agent/claude"
	"github.com/andon/andon/internal/agent/codex"
	"github.com/andon/andon/internal/agent/gemini"
	"github.com/andon/andon/internal/agent/opencode"
	"github.com/andon/andon/internal/agent/pi"
	"github.com/andon/andon/internal/agent/protocol/acp"
	"github.com/andon/andon/internal/agent/protocol/tty"
	"github.com/andon/andon/internal/core/session"
)

// builtinAgents lists the agents that Andon supports. To add one, write its package
// under internal/agent and add its definition here.
func builtinAgents() agent.Definitions {
	return agent.Definitions{
		aider.Definition(),
		claude.Definition(),
		claude.AdapterDefinition(),
		codex.Definition(),
		gemini.Definition(),
		opencode.Definition(),
		pi.Definition(),

		// These two drive the shell, plain commands, and the agents that a user adds to the config.
		acp.Fallback(),
		tty.Fallback(),
	}
}

// agentsForCore returns what the core needs to recognize the built-in agents in a command line.
// The core imports no agent's package, so it gets plain data.
func agentsForCore() []session.BuiltinAgent {
	var agents []session.BuiltinAgent
	for _, definition := range builtinAgents() {
		if len(definition.Command) > 0 {
			line := definition.CommandLine
			agents = append(agents, session.BuiltinAgent{Name: definition.Name, NPMPackage: line.NPMPackage, BatchWords: line.BatchWords})
		}
	}
	return agents
}
