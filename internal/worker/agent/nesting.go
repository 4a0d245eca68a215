package agent

import (
	"maps"
	"regexp"
)

// outerAgent matches what an agent sets to tell its tools that they run inside it.
var outerAgent = regexp.MustCompile(`^(CLAUDECODE|CLAUDE_CODE_ENTRYPOINT)$`)

// ForgetOuterAgent takes out of our environment what says that we were started
// from inside an agent. The agents that we start would take themselves for its tools.
func ForgetOuterAgent(env map[string]string) {
	maps.DeleteFunc(env, func(name, _ string) bool { return outerAgent.MatchString(name) })
}
