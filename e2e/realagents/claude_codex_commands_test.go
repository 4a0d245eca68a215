//go:build heavy

package realagents

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
)

func TestRealAgentGetsTextThatOnlyLooksLikeOneOfItsCommands(t *testing.T) {
	texts := map[string][]string{
		"claude": {"/mobile layout is broken", "/mcp server is down", "/plugin loader crashes", "/color picker is off", "exit"},
		"codex":  {"/fork button does nothing", "/mcp server is down", "exit"},
	}
	withEachHookedAgent(t, nil, func(h hookedAgent) {
		for _, text := range texts[h.name] {
			assert.Equal(h.T, text, strings.ReplaceAll(h.RunTurn(text).Last(model.User), "`", ""))
		}
	})
}

func TestRealAgentsMessageWaitsForAPanelToClose(t *testing.T) {
	withEachHookedAgent(t, nil, func(h hookedAgent) {
		h.Deliver("/status")
		assert.True(h.T, h.AwaitEscalation("Shows a dialog").InTerminal)
		h.Andon.Model.Reply("done")
		message := h.Send("after the panel")
		h.Input(api.InputKeys, "Escape")
		h.AwaitMessage(message, api.MessageDelivered)
		h.AwaitTurn(api.OutcomeCompleted)
		assert.Equal(h.T, "after the panel", h.Andon.Model.LastRequest().Last(model.User))
	})
}

func TestRealAgentsExitCommandIsDelivered(t *testing.T) {
	withEachHookedAgent(t, nil, func(h hookedAgent) {
		h.RunTurn("the work")
		h.Andon.MustRun("send", h.ID, "/exit")
		h.AwaitStatus(api.Ended)
		h.Andon.MustRun("wait", h.ID)
	})
}

func TestRealCodexResumesItsMainConversationAfterASideChat(t *testing.T) {
	h := startHooked(t, "codex", nil)
	h.RunTurn("the main task")
	assert.True(t, h.RunTurn("/side a passing question").Has("a passing question"))

	h.StopAndResume()
	request := h.RunTurn("go on")
	assert.True(t, request.Has("the main task"))
	assert.False(t, request.Has("a passing question"))
}
