//go:build heavy

package realagents

import (
	"fmt"
	"testing"

	"github.com/andon/andon/e2e/harness/chat"
)

func TestRealOpenCodeGetsAnApprovalsNote(t *testing.T) {
	a := installACPAgent(t, "opencode")
	config := `{"model": "scripted/first", "provider": {"scripted": {
		"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "%s/v1", "apiKey": "dummy"}, "models": {"first": {}}}}}`
	a.Env = append(a.Env, "OPENCODE_CONFIG_CONTENT="+fmt.Sprintf(config, a.Model.URL))
	a.Restart()
	chat.CheckApprovalNoteArrives(t, a, "opencode", openCodeBash)
}
