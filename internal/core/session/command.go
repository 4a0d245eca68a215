package session

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/api"
)

// BuiltinAgent says how to recognize one of the agents that Andon ships with in a command line.
type BuiltinAgent struct {
	Name string
	// NPMPackage is set only for an agent that Andon can drive through its own terminal interface.
	// A command becomes a session of the agent only if this is set.
	NPMPackage string
	// BatchWords are the flags and subcommands with which the agent does something other than hold a conversation.
	BatchWords []string
}

// launchers are programs that run the program named after them, and pass on the remaining arguments.
var launchers = []string{"env", "nice", "nohup", "time", "npx", "bunx"}

// withAgentOfCommand sets the agent of a session that was requested as a command. A command that
// starts a conversation with a built-in terminal agent becomes a session of that agent. Any other
// command is named after its program, or "command" if that name would be mistaken for a built-in agent.
func withAgentOfCommand(spec api.SessionCreated, builtins []BuiltinAgent) api.SessionCreated {
	if agent := agentStartedBy(spec.Command, builtins); agent != "" {
		spec.Agent = agent
		spec.AgentCommand = spec.Command
		spec.Command = nil
		return spec
	}
	spec.Agent = filepath.Base(spec.Command[0])
	if slices.ContainsFunc(builtins, func(agent BuiltinAgent) bool { return agent.Name == strings.ToLower(spec.Agent) }) {
		spec.Agent = "command"
	}
	return spec
}

// agentStartedBy returns the name of the agent with which a command starts a conversation, or "".
func agentStartedBy(command []string, builtins []BuiltinAgent) string {
	i := slices.IndexFunc(command, func(word string) bool {
		return !slices.Contains(launchers, filepath.Base(word)) && !strings.HasPrefix(word, "-") && !strings.Contains(word, "=")
	})
	if i < 0 {
		return ""
	}
	program, arguments := command[i], command[i+1:]
	for _, agent := range builtins {
		if agent.NPMPackage == "" {
			continue
		}
		isProgram := filepath.Base(program) == agent.Name && !strings.HasPrefix(program, "@")
		isPackage := strings.HasPrefix(program+"@", agent.NPMPackage+"@") // with or without a version
		isBatch := slices.ContainsFunc(arguments, func(word string) bool { return slices.Contains(agent.BatchWords, word) })
		if (isProgram || isPackage) && !isBatch {
			return agent.Name
		}
	}
	return ""
}
