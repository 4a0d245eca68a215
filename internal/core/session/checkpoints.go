package session

import (
	"slices"
	"strconv"

	"github.com/andon/andon/api"
)

// Timeline is where a session's files and conversation stand among its checkpoints.
type Timeline struct {
	Checkpoints  int              `json:"checkpoints,omitempty"`
	Files        api.Saved        `json:"files,omitzero"` // of the current checkpoint
	Conversation api.Conversation `json:"conversation,omitzero"`
	SavedTurns   int              `json:"saved_turns,omitempty"` // no later checkpoint adds their work
	MidTurn      bool             `json:"mid_turn,omitempty"`    // unlike InTurn, it outlasts a run that is cut short
	Talked       bool             `json:"talked,omitempty"`      // the conversation has gone on since the current checkpoint
	// Astray says that the agent's own history may not be at the conversation's mark.
	Astray bool    `json:"astray,omitempty"`
	Rewind *rewind `json:"rewind,omitempty"`
}

// CheckpointID names a session's nth checkpoint.
func CheckpointID(sessionID string, number int) string { return sessionID + "-" + strconv.Itoa(number) }

// Save asks for a checkpoint.
func (s Session) Save(reason api.CheckpointReason) (Change, error) {
	if err := s.checkTimeline(); err != nil {
		return Change{}, err
	}
	return s.Record().then(api.Work{Checkpoint: &api.CheckpointWork{Reason: reason}}), nil
}

func (s Session) checkTimeline() error {
	switch {
	case !s.HasLaunched:
		return api.Conflict(api.CodeNotStarted, "the session has not started")
	case !s.Can(api.CanDiff):
		return api.Unsupported("the session does not run in a git repository, so it has no checkpoints")
	}
	return nil
}

// isWorthSaving reports whether what a worker saved deserves a checkpoint.
func (s Session) isWorthSaving(e api.CheckpointCreated) bool {
	if e.Reason == api.WhenQuiet && s.InTurn {
		return false // The turn's end will have it.
	}
	t := s.Timeline
	return e.Bytes() != t.Files.Bytes() || !slices.Equal(e.LeftOut, t.Files.LeftOut) || e.HalfDone != t.Files.HalfDone ||
		e.Reason.IsExact() && (t.Talked || e.Head != t.Files.Head)
}

// place gives a checkpoint its name, and its place among the turns.
func (s Session) place(e api.CheckpointCreated) api.CheckpointCreated {
	t := s.Timeline
	e.Number, e.Previous = t.Checkpoints+1, s.Checkpoint
	e.ID, e.Turns = CheckpointID(s.ID, e.Number), nil
	first, last := s.savedTurns()+1, s.Turns
	if e.Reason == api.AfterTurn {
		first = t.SavedTurns + 1
	}
	// One made between two turns may reach us when the second has begun.
	overtaken := s.InTurn && (e.Reason == api.AfterTurn || e.Reason == api.BeforeTurn)
	e.MidTurn = t.MidTurn && !overtaken
	if overtaken {
		last--
	}
	for turn := first; turn <= last; turn++ {
		e.Turns = append(e.Turns, turn)
	}
	return e
}

// savedTurns also counts a turn that made no checkpoint because it changed no file.
func (s Session) savedTurns() int {
	if s.LastTurn != nil && !s.LastTurn.Unsaved {
		return s.Turns
	}
	return s.Timeline.SavedTurns
}

// applyTimeline sees each event first, and reports whether it is one of the timeline's own.
func (s Session) applyTimeline(event api.Event) (Session, bool) {
	t := &s.Timeline
	switch e := event.Payload.(type) {
	case api.SessionResumed:
		t.SavedTurns = s.savedTurns()
	case api.MessageSettled:
		t.Talked = t.Talked || !s.IsPlain()
	case api.TurnStarted:
		t.SavedTurns, t.MidTurn, t.Talked, t.Astray = s.savedTurns(), true, true, false
		s.Turns++
	case api.TurnFinished:
		t.MidTurn, t.Conversation.Seq = false, event.Seq
		if e.Mark != "" {
			t.Conversation.Mark = e.Mark
		}
	case api.CheckpointCreated:
		s.Checkpoint, t.Checkpoints, t.Files, t.Talked = e.ID, e.Number, e.Saved, t.MidTurn
		t.SavedTurns = s.Turns
		if s.InTurn {
			t.SavedTurns--
		}
		return s, true
	default:
		return s.applyRewind(event)
	}
	return s, false
}
