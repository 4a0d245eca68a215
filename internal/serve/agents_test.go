package serve

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/core/session"
)

// forEachAgent runs a subtest for each definition that has a name.
func forEachAgent(t *testing.T, test func(*testing.T, agent.Definition)) {
	t.Helper()
	for _, definition := range builtinAgents() {
		if definition.Name != "" {
			t.Run(definition.Name, func(t *testing.T) { test(t, definition) })
		}
	}
}

func TestEveryAgentDeclaresWhatKeepsItSafe(t *testing.T) {
	forEachAgent(t, func(t *testing.T, definition agent.Definition) {
		t.Helper()
		assert.NotNil(t, definition.ProtectedFiles, "list the files from which it loads permissions, hooks or extensions, or set an empty list")
		assert.NotNil(t, definition.ToolEnv.Variables, "list the variables that it sets for its tools, or set an empty list")
		if definition.AsksApproval {
			assert.NotEmpty(t, definition.ProtectedFiles, "it could turn its own approvals off by editing its settings")
		}
		if definition.Protocol != api.ProtocolTerminal {
			assert.True(t, definition.AsksApproval, "nobody watches a structured agent's terminal, so it must ask before it runs a command")
		}
		for _, name := range definition.ProtectedFiles {
			assert.Regexp(t, `^[^A-Z/][^A-Z]*[^A-Z/]$`, name, "a protected name is matched in lower case, and without a slash at either end")
		}
	})
}

func TestEveryAgentsDefinitionIsConsistent(t *testing.T) {
	seen := map[string]bool{api.DefaultAgent: true}
	forEachAgent(t, func(t *testing.T, definition agent.Definition) {
		t.Helper()
		assert.False(t, seen[definition.Name], "the name is taken")
		seen[definition.Name] = true
		assert.Regexp(t, `^[a-z][a-z0-9-]*$`, definition.Name)
		assert.Equal(t, slices.Contains(definition.Capabilities, api.CanHistory), definition.History != nil, "History goes with api.CanHistory")
		if len(definition.ToolEnv.Settings) > 0 {
			assert.Contains(t, definition.ToolEnv.Variables, definition.ToolEnv.Marker)
		}
		if definition.CommandLine.NPMPackage != "" {
			assert.Equal(t, api.ProtocolTerminal, definition.Protocol, "a plain command can only become a session of a terminal agent")
		}
	})
}

func TestEveryProtocolHasOneFallbackAndEveryDefinitionADriver(t *testing.T) {
	fallbacks := map[api.Protocol]int{}
	for _, definition := range builtinAgents() {
		assert.NotNil(t, definition.NewDriver, definition.Name)
		assert.True(t, definition.Name != "" || definition.Fallback, "a definition without a name can only be used as a fallback")
		if definition.Fallback {
			fallbacks[definition.Protocol]++
		}
	}
	for _, definition := range builtinAgents() {
		assert.Equal(t, 1, fallbacks[definition.Protocol], "fallbacks for the protocol %q", definition.Protocol)
	}
}

func TestTheCoreRecognizesTheCommandLinesOfTheBuiltinAgents(t *testing.T) {
	for line, want := range map[string]string{
		"claude --resume X":                       "claude",
		"npx -y @anthropic-ai/claude-code@latest": "claude",
		"npx @openai/codex resume --last":         "codex",
		"claude -p hello":                         "command",
		"codex exec hello":                        "command",
		"pi":                                      "command",
	} {
		created, err := session.Create(api.NewSession{Command: strings.Fields(line)}, session.CreateOptions{BuiltinAgents: agentsForCore()})
		require.NoError(t, err)
		assert.Equal(t, want, created.Events[0].(api.SessionCreated).Agent, line)
	}
}
