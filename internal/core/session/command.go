package session

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/api"
)

// terminalAgent describes the command line of an agent that Andon drives through its own interface.
type terminalAgent struct {
	name, npmPackage string
	// batchWords are the flags and subcommands with which it does something other than hold a conversation.
	batchWords []string
}

var terminalAgents = []terminalAgent{
	{"claude", "@anthropic-ai/claude-code", strings.Fields(`-p --print -h --help -v --version --bg --background --bare --safe-mode
		--cloud --desktop --tmux accept-program agents attach auth auto-mode config doctor gateway import install kill logs mcp
		plugin plugins purge remote-control respawn rm setup-token stop ultrareview update upgrade`)},
	{"codex", "@openai/codex", strings.Fields(`-h --help -V --version --cloud --remote a agents app-server apply archive cloud
		completion debug delete doctor e exec exec-server features help login logout mcp mcp-server migrate-nfs-db
		migrate-rollouts plugin queue remote-control review sandbox unarchive update`)},
}

// launchers run the program that follows them, and pass it the rest of their arguments.
var launchers = []string{"env", "nice", "nohup", "time", "npx", "bunx"}

// agentNames are the programs whose names would make a plain command pass for an agent.
var agentNames = []string{"aider", "claude", "codex", "gemini", "opencode", "pi"}

// withCommandNamed makes a command that starts Claude Code or Codex a session of
// that agent. Any other command gets a name that no built-in agent has.
func withCommandNamed(spec api.SessionCreated) api.SessionCreated {
	if agent := agentStartedBy(spec.Command); agent != "" {
		spec.Agent, spec.AgentCommand, spec.Command = agent, spec.Command, nil
		return spec
	}
	spec.Agent = filepath.Base(spec.Command[0])
	if slices.Contains(agentNames, strings.ToLower(spec.Agent)) {
		spec.Agent = "command"
	}
	return spec
}

func agentStartedBy(command []string) string {
	at := slices.IndexFunc(command, func(word string) bool {
		return !slices.Contains(launchers, filepath.Base(word)) && !strings.HasPrefix(word, "-") && !strings.Contains(word, "=")
	})
	if at < 0 {
		return ""
	}
	program, arguments := command[at], command[at+1:]
	for _, agent := range terminalAgents {
		isAgent := filepath.Base(program) == agent.name && !strings.HasPrefix(program, "@") ||
			strings.HasPrefix(program+"@", agent.npmPackage+"@")
		isBatch := slices.ContainsFunc(arguments, func(word string) bool { return slices.Contains(agent.batchWords, word) })
		if isAgent && !isBatch {
			return agent.name
		}
	}
	return ""
}
