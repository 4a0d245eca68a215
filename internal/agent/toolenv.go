package agent

import (
	"maps"
	"strings"
)

// anyAgentVariable is set by several agents, to the agent's name.
const anyAgentVariable = "AI_AGENT"

// ToolEnv describes the environment variables that an agent sets for the commands that it runs.
// If Andon is started from inside that agent, its sessions must not inherit them:
// the agents in those sessions would behave as tools of the outer agent.
type ToolEnv struct {
	// Variables are set by the agent alone, so they are always removed. A name that ends in * is a prefix.
	// A test rejects nil, so an agent that sets none must say so with an empty list.
	Variables []string
	// Marker names one of Variables. If that variable is set, Andon was started by this agent.
	Marker string
	// Settings could also have been set by the user, so they are removed only if Marker is set.
	// An entry of the form NAME=value is removed only if it has that value.
	Settings []string
}

// RemoveToolEnv deletes from env the variables that any agent sets for its tools.
func (all Definitions) RemoveToolEnv(env map[string]string) {
	delete(env, anyAgentVariable)
	for _, definition := range all {
		definition.ToolEnv.removeFrom(env)
	}
}

func (t ToolEnv) removeFrom(env map[string]string) {
	if env[t.Marker] != "" {
		for _, setting := range t.Settings {
			name, value, hasValue := strings.Cut(setting, "=")
			if !hasValue || env[name] == value {
				delete(env, name)
			}
		}
	}
	for _, variable := range t.Variables {
		if prefix, isPrefix := strings.CutSuffix(variable, "*"); isPrefix {
			maps.DeleteFunc(env, func(name, _ string) bool { return strings.HasPrefix(name, prefix) })
		} else {
			delete(env, variable)
		}
	}
}
