//go:build heavy

package e2e_test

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
			assert.Equal(h.t, text, strings.ReplaceAll(h.turn(text).Last(model.User), "`", ""))
		}
	})
}

func TestRealAgentsMessageWaitsForAPanelToClose(t *testing.T) {
	withEachHookedAgent(t, nil, func(h hookedAgent) {
		h.deliver("/status")
		assert.True(h.t, h.awaitAsked("Shows a dialog").InTerminal)
		h.a.Model.Reply("done")
		message := h.send("after the panel")
		h.Input(api.InputKeys, "Escape")
		h.awaitFate(message, api.MessageDelivered)
		h.awaitTurn(api.OutcomeCompleted)
		assert.Equal(h.t, "after the panel", h.a.Model.LastRequest().Last(model.User))
	})
}

func TestRealAgentsExitCommandIsDelivered(t *testing.T) {
	withEachHookedAgent(t, nil, func(h hookedAgent) {
		h.turn("the work")
		h.a.MustRun("send", h.ID, "/exit")
		h.AwaitStatus(api.Ended)
		h.a.MustRun("wait", h.ID)
	})
}

func TestRealCodexResumesItsMainConversationAfterASideChat(t *testing.T) {
	h := startHooked(t, "codex", nil)
	h.turn("the main task")
	assert.True(t, h.turn("/side a passing question").Has("a passing question"))

	h.stopAndResume()
	request := h.turn("go on")
	assert.True(t, request.Has("the main task"))
	assert.False(t, request.Has("a passing question"))
}
