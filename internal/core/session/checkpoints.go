package session

import (
	"strconv"

	"github.com/andon/andon/api"
)

// Timeline relates a session's files and conversation to its checkpoints.
type Timeline struct {
	Checkpoints  int              `json:"checkpoints,omitempty"` // how many there are
	Files        api.Saved        `json:"files,omitzero"`        // the files of the current checkpoint
	Conversation api.Conversation `json:"conversation,omitzero"` // the conversation at the end of the last finished turn
	// SavedTurns is the last turn whose work is in a checkpoint already.
	SavedTurns int `json:"saved_turns,omitempty"`
	// MidTurn says that the last turn has not finished. Unlike Session.InTurn, it stays set if the run ends during the turn.
	MidTurn bool `json:"mid_turn,omitempty"`
	// ConversationChanged says that the conversation has moved on since the current checkpoint.
	ConversationChanged bool `json:"talked,omitempty"`
	// NeedsHistoryReset says that the agent's own history may not be at Conversation.Mark, so the next start
	// must reset the history to that history mark.
	NeedsHistoryReset bool           `json:"astray,omitempty"`
	Rewind            *pendingRewind `json:"rewind,omitempty"`
}

// CheckpointID returns the id of the session's checkpoint that has this number.
func CheckpointID(sessionID string, number int) string { return sessionID + "-" + strconv.Itoa(number) }

// QueueCheckpoint queues a checkpoint.
func (s Session) QueueCheckpoint(reason api.CheckpointReason) (Change, error) {
	if err := s.checkHasCheckpoints(); err != nil {
		return Change{}, err
	}
	return s.Record().queue(api.Work{Checkpoint: &api.CheckpointWork{Reason: reason}}), nil
}

func (s Session) checkHasCheckpoints() error {
	switch {
	case !s.EverLaunched:
		return api.Conflict(api.CodeNotStarted, "the session has not started")
	case !s.Can(api.CanDiff):
		return api.Unsupported("the session does not run in a git repository, so it has no checkpoints")
	}
	return nil
}

// onCheckpoint records a checkpoint, with its id and the turns whose work it adds.
func (c Change) onCheckpoint(e api.CheckpointCreated) Change {
	s := c.next
	e.Number = s.Timeline.Checkpoints + 1
	e.ID = CheckpointID(s.ID, e.Number)
	e.Previous = s.Checkpoint

	first, last := s.savedTurns()+1, s.Turns
	if e.Reason == api.AfterTurn {
		first = s.Timeline.SavedTurns + 1
	}
	// A checkpoint that was made between two turns may be reported after the second has started.
	isLate := s.InTurn && (e.Reason == api.AfterTurn || e.Reason == api.BeforeTurn)
	if isLate {
		last--
	}
	e.MidTurn = s.Timeline.MidTurn && !isLate
	e.Turns = nil
	for turn := first; turn <= last; turn++ {
		e.Turns = append(e.Turns, turn)
	}
	return c.record(e)
}

// savedTurns is like Timeline.SavedTurns, but also counts a turn that needed no checkpoint because it changed no file.
func (s Session) savedTurns() int {
	if s.LastTurn != nil && !s.LastTurn.Unsaved {
		return s.Turns
	}
	return s.Timeline.SavedTurns
}
