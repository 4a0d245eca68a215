package catalog

import (
	"maps"
	"strings"

	"github.com/andon/andon/internal/lib/lazyregexp"
)

// outerAgent matches what an agent sets for its tools: that they run inside it,
// which of its sessions that is, and how to reach it.
var outerAgent = lazyregexp.New(`^(AI_AGENT|CLAUDECODE|CLAUDE_(PID|PROJECT_DIR)|` +
	`CLAUDE_CODE_(ENTRYPOINT|EXECPATH|SSE_PORT|SESSION_(ID|ATTENDED)|(CHILD|MESSAGING|STARTER|PERSONS)_\w+)|` +
	`CODEX_(CI|VERSION|(SESSION|THREAD|TOOL_CALL)_ID|SANDBOX(_NETWORK_DISABLED)?)|` +
	`PI_(CODING_AGENT|SESSION_(ID|FILE))|OPENCODE(_PID|_CLIENT)?|GEMINI_CLI)$`)

// toolSettings are what a user could have set too, so they go only with the
// mark of the agent that sets them. One with a value goes only if it has that.
var toolSettings = map[string][]string{
	"CLAUDECODE":      {"CLAUDE_EFFORT", "GIT_EDITOR=true"},
	"GEMINI_CLI":      {"GEMINI_CLI_NO_RELAUNCH"},
	"CODEX_CI":        {"NO_COLOR=1", "PAGER=cat", "GIT_PAGER=cat", "GH_PAGER=cat"},
	"OPENCODE":        {"AGENT=1"},
	"PI_CODING_AGENT": {"PI_MODEL", "PI_PROVIDER", "PI_REASONING_LEVEL"},
}

// ForgetOuterAgent takes out of our environment what says that we were started
// from inside an agent. The agents that we start would take themselves for its tools.
func ForgetOuterAgent(env map[string]string) {
	for mark, settings := range toolSettings {
		for _, setting := range settings {
			if name, value, exact := strings.Cut(setting, "="); env[mark] != "" && (!exact || env[name] == value) {
				delete(env, name)
			}
		}
	}
	maps.DeleteFunc(env, func(name, _ string) bool { return outerAgent().MatchString(name) })
}
