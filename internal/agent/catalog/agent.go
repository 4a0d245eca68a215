// Package catalog knows which agents there are, and what each needs.
package catalog

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/config"
)

// Agent is a program that a session can run.
type Agent struct {
	Command  []string
	Env      map[string]string
	Protocol api.Protocol
	// Kind is the built-in agent whose ways it has, if any.
	Kind  string
	Plain bool // a shell or a plain command
}

// Shell is the user's shell. It is no login shell: that would reset the PATH that they gave us.
func Shell() []string { return []string{cmp.Or(os.Getenv("SHELL"), "/bin/sh")} }

func builtIn() map[string]Agent {
	return map[string]Agent{
		api.DefaultAgent: {Command: Shell(), Protocol: api.ProtocolTerminal, Plain: true},

		"aider":    {Command: []string{"aider"}, Protocol: api.ProtocolTerminal, Kind: "aider"},
		"claude":   {Command: []string{"claude"}, Protocol: api.ProtocolTerminal, Kind: "claude"},
		"codex":    {Command: []string{"codex"}, Protocol: api.ProtocolTerminal, Kind: "codex"},
		"gemini":   {Command: []string{"gemini", "--acp"}, Protocol: api.ProtocolACP, Kind: "gemini"},
		"opencode": {Command: []string{"opencode", "acp"}, Protocol: api.ProtocolACP, Kind: "opencode"},
		"pi":       {Command: []string{"pi"}, Protocol: api.ProtocolPi, Kind: "pi"},
	}
}

// claudeAdapter is Claude's ACP adapter, which the config can name as a command.
const claudeAdapter = "claude-agent-acp"

// All gives the built-in agents, as changed and added to by the config. An
// agent of the user's that runs a built-in one's program gets its ways.
func All(settings config.Config) map[string]Agent {
	known, agents := builtIn(), builtIn()
	for name, configured := range settings.Agents {
		agent := agents[name]
		if len(configured.Command) > 0 {
			agent.Command = configured.Command
			if program := filepath.Base(agent.Command[0]); program == claudeAdapter || known[program].Kind != "" {
				agent.Kind = program
			}
		}
		agent.Env, agent.Protocol = configured.Env, cmp.Or(api.Protocol(configured.Protocol), agent.Protocol, api.ProtocolTerminal)
		if like, ok := known[agent.Kind]; ok && like.Protocol != agent.Protocol {
			agent.Kind = ""
		}
		agent.Plain = agent.Plain && agent.Protocol == api.ProtocolTerminal
		agents[name] = agent
	}
	return agents
}

// For gives what a session runs.
func For(session api.SessionCreated, settings config.Config) (Agent, error) {
	if len(session.Command) > 0 {
		return Agent{Command: session.Command, Protocol: api.ProtocolTerminal, Plain: true}, nil
	}
	agents := All(settings)
	agent, known := agents[strings.ToLower(session.Agent)]
	if len(session.AgentCommand) > 0 {
		return Agent{Command: session.AgentCommand, Env: agent.Env, Protocol: api.ProtocolTerminal, Kind: session.Agent}, nil
	}
	switch {
	case !known:
		return agent, api.Invalid(api.CodeUnknownAgent, "there is no agent %q", session.Agent).
			WithHint("choose from %s, or add it to the config", strings.Join(slices.Sorted(maps.Keys(agents)), ", "))
	case len(agent.Command) == 0:
		return agent, api.Invalid(api.CodeUnknownAgent, "the agent %q has no command", session.Agent).WithHint("give it one in the config")
	}
	return agent, nil
}

// Capabilities are those that a session gets from its agent.
func (a Agent) Capabilities() []api.Capability {
	switch {
	case a.Protocol == api.ProtocolTerminal:
		return []api.Capability{}
	case a.Protocol == api.ProtocolPi:
		return []api.Capability{api.CanChat, api.CanModel, api.CanBudget, api.CanHistory}
	case a.Kind == "opencode":
		return []api.Capability{api.CanChat, api.CanModel, api.CanBudget}
	}
	// Other ACP agents tell their cost too late to stop a turn, or never.
	return []api.Capability{api.CanChat, api.CanModel}
}

// Asks reports whether the agent's commands come to us for approval.
func (a Agent) Asks() bool {
	return a.Protocol != api.ProtocolTerminal || a.Kind == "claude" || a.Kind == "codex"
}
