//go:build heavy

// Package realagents tests Andon with real Claude Code, Codex, Gemini CLI and OpenCode, on the scripted model.
// These agents are large and call their makers' servers, so the tests are heavy and run under scripts/offline.
package realagents

import (
	"testing"

	"github.com/andon/andon/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
