package session

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/andon/andon/api"
)

func (h *history) saved(reason api.CheckpointReason) api.CheckpointCreated {
	return api.CheckpointCreated{Reason: reason, Saved: api.Saved{Tree: strconv.Itoa(h.tree)}}
}

func (h *history) rewind(t *rapid.T) {
	if len(h.checkpoints) == 0 {
		t.Skip("no checkpoint")
	}
	h.commit(h.state.Rewind(rapid.SampledFrom(h.checkpoints).Draw(t, "checkpoint")))
}

// doRewind may be killed halfway, and start again.
func (h *history) doRewind(t *rapid.T, request api.RewindRequested) {
	tree, mark := strconv.Itoa(h.tree), h.state.Timeline.Conversation.Mark
	for range rapid.IntRange(1, 2).Draw(t, "tries") {
		h.once(h.saved(api.BeforeRewind), api.RewindStarted{})
		h.tree = -len(h.log)
	}
	h.tree, _ = strconv.Atoi(request.Files.Tree)
	h.once(api.Rewound{Conversation: true})

	require.Equal(t, request.Conversation.Mark, h.state.Timeline.Conversation.Mark)
	undo := h.checkpoints[slices.IndexFunc(h.checkpoints, func(c api.Checkpoint) bool { return c.ID == h.state.Rewound.Undo })]
	require.Equal(t, []string{tree, mark}, []string{undo.Tree, undo.Conversation.Mark}, "the undo has the files and the conversation as they were")
}

func (h *history) checkTimeline(t *rapid.T) {
	var s Session
	lastTurn := 0
	for _, payload := range h.log {
		switch e := payload.(type) {
		case api.CheckpointCreated:
			require.Equal(t, s.Checkpoint, e.Previous)
			require.True(t, e.Tree != s.Timeline.Files.Tree || e.Reason.IsExact(), "an unchanged tree made a checkpoint")
			if len(e.Turns) > 0 {
				require.GreaterOrEqual(t, e.Turns[0], lastTurn, "a turn is in two checkpoints")
				lastTurn = e.Turns[len(e.Turns)-1]
			}
			if e.Reason == api.AfterTurn {
				require.Contains(t, e.Turns, s.Turns)
			}
		case api.RewindRequested:
			require.False(t, s.InTurn || s.Rewinding)
		case api.MessageDispatched, api.SessionResumed:
			require.False(t, s.Rewinding, "the agent was set to work during a rewind")
		case api.CheckStarted:
			require.Empty(t, s.Entrant.Checking, "two checks at once")
			require.NotNil(t, s.Entrant.FinishedAt, "an entrant was checked before it finished")
		}
		s, _ = s.Apply(api.Event{Payload: payload})
	}
	require.Equal(t, s.Rewinding, slices.ContainsFunc(h.tasks, func(w api.Work) bool { return w.Rewind != nil }))
	if s.Race != "" {
		require.Equal(t, s.Entrant.Checking != "", slices.ContainsFunc(h.tasks, func(w api.Work) bool { return w.Check != nil }))
		require.True(t, s.Entrant.FinishedAt == nil || s.Entrant.Result != nil || s.Entrant.Checking != "", "a finished entrant is never checked")
		require.False(t, s.InTurn && s.Entrant.Result != nil, "an entrant at work is ranked")
	}
}

func TestAHandoverIsBoundedAndHasOnlyWhatLedToItsCheckpoint(t *testing.T) {
	var seq int64
	origin := after(Session{}, api.SessionCreated{Agent: "pi"})
	h := origin.HandOverAt(api.Checkpoint{Seq: 3000, Conversation: api.Conversation{TakenBack: []api.Stretch{{After: 2990, Through: 2992}}}})
	for i := range 2000 {
		id := strconv.Itoa(i)
		text := "step " + id + " \x1b[201~" + strings.Repeat("é", 20_000)
		for _, payload := range []api.Payload{api.MessageCreated{ID: id, Role: api.RoleUser, Text: text}, api.MessageSettled{ID: id, State: api.MessageDelivered}} {
			seq++
			h.Tell(api.Event{Seq: seq, Payload: payload})
		}
	}

	text := h.Text("now this")
	require.NoError(t, validateMessage(text))
	assert.Less(t, len(text), 42<<10)
	for part, wanted := range map[string]bool{
		"# The task\n\nstep 0 ": true, "earlier steps are left out": true, "step 1494 ": true, "step 1499 ": true, "\n\nnow this": true,
		"step 1495 ": false, "step 1500 ": false,
	} {
		assert.Equal(t, wanted, strings.Contains(text, part), part)
	}
}
