package session

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
)

var builtinAgents = []BuiltinAgent{
	{Name: "claude", NPMPackage: "@anthropic-ai/claude-code", BatchWords: []string{"-p", "--print"}},
	{Name: "codex", NPMPackage: "@openai/codex", BatchWords: []string{"exec", "review"}},
	{Name: "pi"},
}

func TestACommandHasAnAgentsNameOnlyIfItIsASessionOfThatAgent(t *testing.T) {
	for line, want := range map[string]string{
		"claude --resume X":                       "claude",
		"/opt/bin/claude":                         "claude",
		"env A=1 nice codex resume --last":        "codex",
		"npx -y @anthropic-ai/claude-code@latest": "claude",
		"claude -p hello":                         "command",
		"codex exec hello":                        "command",
		"pi":                                      "command",
		"sh -c claude":                            "sh",
		"which claude":                            "which",
	} {
		spec := withAgentOfCommand(api.SessionCreated{Command: strings.Fields(line)}, builtinAgents)
		assert.Equal(t, want, spec.Agent, line)
		assert.Equal(t, want == "claude" || want == "codex", len(spec.Command) == 0, line)
	}
}
