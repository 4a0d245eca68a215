// Package agent knows how to start each agent.
package agent

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/config"
)

// Agent is a program that a session can run.
type Agent struct {
	Command []string
	Env     map[string]string
	// PromptArguments passes a first prompt on the command line, where it can't
	// answer a start-up dialog as typed keys would. If nil, the prompt is typed.
	PromptArguments func(prompt string) []string
}

func builtIn() map[string]Agent {
	last := func(prompt string) []string { return []string{"--", prompt} }
	flag := func(name string) func(string) []string {
		return func(prompt string) []string { return []string{name + "=" + prompt} }
	}
	return map[string]Agent{
		// Not a login shell: that would reset the PATH that the user gave us.
		api.DefaultAgent: {Command: []string{cmp.Or(os.Getenv("SHELL"), "/bin/sh")}},
		"aider":          {Command: []string{"aider"}},
		"claude":         {Command: []string{"claude"}, PromptArguments: last},
		"codex":          {Command: []string{"codex"}, PromptArguments: last},
		"gemini":         {Command: []string{"gemini"}, PromptArguments: flag("--prompt-interactive")},
		"opencode":       {Command: []string{"opencode"}, PromptArguments: flag("--prompt")},
		"pi":             {Command: []string{"pi"}},
	}
}

// All gives the built-in agents, as changed and added to by the config.
func All(settings config.Config) map[string]Agent {
	agents := builtIn()
	for name, configured := range settings.Agents {
		agent := agents[name]
		if len(configured.Command) > 0 {
			agent.Command = configured.Command
		}
		agent.Env = configured.Env
		agents[name] = agent
	}
	return agents
}

// For gives what a session runs.
func For(session api.SessionCreated, settings config.Config) (Agent, error) {
	if len(session.Command) > 0 {
		return Agent{Command: session.Command}, nil
	}
	agents := All(settings)
	agent, known := agents[strings.ToLower(session.Agent)]
	switch {
	case !known:
		return agent, api.Invalid("unknown_agent", "there is no agent %q", session.Agent).
			WithHint("choose from %s, or add it to the config", strings.Join(slices.Sorted(maps.Keys(agents)), ", "))
	case len(agent.Command) == 0:
		return agent, api.Invalid("unknown_agent", "the agent %q has no command", session.Agent).WithHint("give it one in the config")
	}
	return agent, nil
}
