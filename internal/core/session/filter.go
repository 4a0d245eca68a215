package session

import (
	"slices"

	"github.com/andon/andon/api"
)

// shouldRecord reports whether an event from a worker goes into the log.
// runIsLive says that the report is about the current run, and that this run has not ended.
func shouldRecord(s *Session, event api.Payload, runIsLive bool) bool {
	source := api.TraitsOf(event).Source
	allowed := source == api.FromWorker || source == api.FromLiveRun && runIsLive
	return allowed && isNew(s, event)
}

// isNew reports whether an event adds anything to the state. Workers send some events
// again after a restart, and others arrive too late. An event that has no case here is always new.
func isNew(s *Session, event api.Payload) bool {
	switch e := event.(type) {
	case api.SessionAssigned:
		return s.Status == api.Queued
	case api.SessionPreparing:
		return e.Step != s.Activity
	case api.WorktreeCreated:
		return s.Worktree == nil || *s.Worktree != e.Worktree
	case api.SessionLaunched:
		return !s.Launched
	case api.StatusChanged:
		return e.Status != s.Status || e.Guessed != s.StatusGuessed
	case api.RepoMoved:
		return e.Repo != s.Repo
	case api.WorktreeChanged:
		return e.Changes != s.Changes
	case api.MessageSettled:
		return s.Outbox.has(e.ID)
	case api.EscalationOpened:
		return !s.hasOpenEscalation(e.ID)
	case api.EscalationClosed:
		return s.hasOpenEscalation(e.ID)
	case api.ModelChanged:
		return e.Model != s.Model
	case api.WorkFinished:
		return !s.Finished
	case api.LandStarted:
		return isPendingLanding(s, e.ID) && s.Landing.State == api.LandQueued
	case api.LandSucceeded:
		return isPendingLanding(s, e.ID)
	case api.LandFailed:
		return isPendingLanding(s, e.ID)
	case api.PullRequestOpened:
		return isPendingLanding(s, e.ID)
	case api.ConflictsChanged:
		return !slices.EqualFunc(e.Conflicts, s.Conflicts, isSameClash)
	case api.BeadAssigned:
		return s.Assignment == nil || *s.Assignment != e.Assignment || s.needsBrief(e)
	case api.CheckpointCreated:
		return isNewCheckpoint(s, e)
	case api.RewindStarted:
		return s.Rewinding && s.Timeline.Rewind.Undo == ""
	case api.Rewound, api.RewindFailed:
		return s.Rewinding
	case api.RacePinned:
		return s.Race != "" && !s.Entrant.Pinned
	case api.CheckFinished:
		return e.ID == s.Entrant.Checking
	}
	return true
}

func isPendingLanding(s *Session, id string) bool { return s.Landing.UnderWay() && s.Landing.ID == id }

func isSameClash(a, b api.Clash) bool {
	return a.SessionID == b.SessionID && slices.Equal(a.Paths, b.Paths)
}

// isNewCheckpoint reports whether what a worker saved differs enough from the current checkpoint to become a new one.
func isNewCheckpoint(s *Session, e api.CheckpointCreated) bool {
	if e.Reason == api.WhenQuiet && s.InTurn {
		return false // The checkpoint at the end of the turn will have these files.
	}
	current := s.Timeline.Files
	filesDiffer := e.Bytes() != current.Bytes() || !slices.Equal(e.LeftOut, current.LeftOut) || e.HalfDone != current.HalfDone
	return filesDiffer || e.Reason.IsExact() && (s.Timeline.ConversationChanged || e.Head != current.Head)
}
