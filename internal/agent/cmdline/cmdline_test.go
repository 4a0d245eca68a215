package cmdline

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAResumeReplacesTheConversationThatTheCommandLineNamed(t *testing.T) {
	for line, want := range map[string]string{
		"claude --resume X --model m": "claude --model m",
		"claude --resume --model m":   "claude --model m",
		"claude --resume=X task":      "claude task",
		"claude --continue task":      "claude task",
	} {
		assert.Equal(t, strings.Fields(want), Without(strings.Fields(line), []string{"--resume"}, []string{"--continue"}), line)
	}
}
