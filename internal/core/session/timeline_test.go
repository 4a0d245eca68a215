package session

import (
	"slices"
	"strconv"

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

// doRewind does a rewind task. The worker may be killed halfway, and then start the task again.
func (h *history) doRewind(t *rapid.T, request api.RewindRequested) {
	tree, mark := strconv.Itoa(h.tree), h.state.Timeline.Conversation.Mark
	for range rapid.IntRange(1, 2).Draw(t, "tries") {
		h.reportOnce(h.saved(api.BeforeRewind), api.RewindStarted{})
		h.tree = -len(h.log)
	}
	h.tree, _ = strconv.Atoi(request.Files.Tree)
	h.reportOnce(api.Rewound{Conversation: true})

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
