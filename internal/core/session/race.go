package session

import (
	"cmp"
	"fmt"
	"time"

	"github.com/andon/andon/api"
)

// Entrant is a session's part in a race.
type Entrant struct {
	Pinned bool `json:"pinned,omitempty"` // it knows that there is a commit to start from

	FinishedAt *time.Time         `json:"finished_at,omitempty"` // nil while it is at work
	Due        bool               `json:"due,omitempty"`         // it has finished since its last check began
	Checks     int                `json:"checks,omitempty"`
	Checking   string             `json:"checking,omitempty"` // the id of the check that runs
	Result     *api.CheckFinished `json:"result,omitempty"`   // of the work as it finished

	// CheckedAt is the session's checkpoint at the time that Result came in.
	CheckedAt string `json:"checked_at,omitempty"`

	Winner string `json:"winner,omitempty"`
	// OldLanding is the id of a failed landing from before the entrant went back to work.
	OldLanding string `json:"old_landing,omitempty"`
}

func (s Session) applyRace(event api.Event) (Session, bool) {
	e := &s.Entrant
	switch p := event.Payload.(type) {
	case api.RacePinned:
		e.Pinned = true
	case api.RacePicked:
		e.Winner = p.Winner
	case api.CheckStarted:
		e.Checks, e.Checking, e.Due, e.Result = e.Checks+1, p.ID, false, nil
	case api.CheckFinished:
		e.Checking = ""
		if e.FinishedAt != nil && !e.Due {
			e.Result, e.CheckedAt = &p, s.Checkpoint
		}
	default:
		// A winner keeps the result that it landed with.
		if !s.Landed || e.FinishedAt == nil {
			s.Entrant = s.entrantAfter(event)
		}
		return s, false
	}
	return s, true
}

// entrantAfter tracks whether the entrant is at work or has finished.
func (s Session) entrantAfter(event api.Event) Entrant {
	e := s.Entrant
	var finished, reopened bool
	switch p := event.Payload.(type) {
	case api.WorkFinished:
		finished = p.Outcome != api.OutcomeCancelled && p.Outcome != api.OutcomeFailed
	case api.SessionEnded:
		finished = e.FinishedAt == nil && s.exitsCleanly(p)
	case api.Rewound:
		if e.FinishedAt != nil {
			e.Due, e.Result = true, nil
		}
	case api.MessageCreated:
		reopened = p.Role == api.RoleUser
	case api.SessionResumed:
		reopened = s.IsPlain()
	case api.TurnStarted:
		reopened = true
	}
	if finished {
		e.FinishedAt, e.Due, e.Result = &event.Time, true, nil
	}
	if reopened {
		e.FinishedAt, e.Due, e.Result = nil, false, nil
		if s.Landing != nil && s.Landing.State == api.LandRefused {
			e.OldLanding = s.Landing.ID
		}
	}
	return e
}

// exitsCleanly reports whether an exit means that the work is complete. A shell's
// exit code is only that of its last command, so it is ignored.
func (s Session) exitsCleanly(end api.SessionEnded) bool {
	badCode := end.ExitCode != nil && *end.ExitCode != 0 && s.Agent != api.DefaultAgent
	badTurn := s.LastTurn != nil && s.LastTurn.Outcome != api.OutcomeCompleted
	return end.Reason == api.Exited && end.Error == "" && !badCode && !badTurn
}

// checkIfDue queues the check of an entrant that has finished, one at a time.
func (c Change) checkIfDue() Change {
	s := c.next
	if !s.Entrant.Due && !s.changedSinceCheck() || s.Entrant.Checking != "" || s.Removed {
		return c
	}
	check := api.CheckStarted{ID: fmt.Sprintf("%s-check%d", s.ID, s.Entrant.Checks+1)}
	return c.record(check).then(api.Work{Check: &api.CheckWork{CheckStarted: check, Session: s.Spec}})
}

// changedSinceCheck reports whether a later checkpoint has other files than those
// that were checked, as after an edit by hand.
func (s Session) changedSinceCheck() bool {
	e := s.Entrant
	if e.Result == nil || s.Landed || s.Landing.UnderWay() || s.Rewinding {
		return false
	}
	return s.Checkpoint != e.CheckedAt && s.Timeline.Files.Tree != e.Result.Tree
}

// Win lands an entrant that was picked.
func (s Session) Win(landingID string, request api.NewLanding) (Change, error) {
	if result := s.Entrant.Result; result != nil && result.Tree != "" && result.Changes.Files == 0 && s.Changes.Files == 0 {
		return Change{}, api.Conflict(api.CodeNothingChanged, "session %s changed nothing, so it can't win", s.ID).WithHint("pick another")
	}
	landing, err := s.Land(landingID, request)
	return s.Record(api.RacePicked{Winner: s.ID}).and(landing), err
}

// Lose stops an entrant because another was picked. Its work stays.
func (s Session) Lose(winner string) (Change, error) {
	// Its own failed landing can no longer be sent back.
	change := s.Record(api.RacePicked{Winner: winner}).withdraw(causedBy(api.CauseLanding))
	if s.Status == api.Ended || s.Stopping {
		return change, nil
	}
	stop, err := change.next.Stop()
	return change.and(stop), err
}

// HasWon reports whether an entrant has landed, or was picked and has not failed to land.
func (s Session) HasWon() bool {
	return s.Landed || s.Entrant.Winner == s.ID && s.Landing != nil && s.Landing.State != api.LandRefused
}

// HasLost reports whether another entrant of the session's race was picked.
func (s Session) HasLost() bool { return s.Entrant.Winner != "" && s.Entrant.Winner != s.ID }

// HoldsBead reports whether the session has claimed its bead, and still has a use for the claim.
func (s Session) HoldsBead() bool {
	return s.Assignment != nil && !s.HasLost() && (s.LandedOnBase || s.Landing.UnderWay() || !s.abandonsBead(s.EndReason))
}

// Entry gives the session's line in its race, without a rank.
func (s Session) Entry() api.Entry {
	e := s.Entrant
	entry := api.Entry{
		SessionID: s.ID, Agent: s.Agent, Model: s.Model, State: api.EntryRunning,
		Changes: s.Changes, FinishedAt: e.FinishedAt, Usage: s.Usage, Landed: s.Landed, Removed: s.Removed,
	}
	if s.Landing != nil && s.Landing.ID != e.OldLanding {
		entry.Landing = s.Landing
	}
	switch {
	case e.Result != nil:
		entry.State, entry.CheckPassed, entry.CheckOutput = api.EntryFinished, e.Result.Passed, e.Result.Output
		entry.Checkpoint, entry.Changes = e.Result.Checkpoint, e.Result.Changes
	case e.FinishedAt != nil && e.Checking != "":
		entry.State = api.EntryChecking
	case e.FinishedAt != nil: // Work that was not checked must not rank as if it had passed.
		entry.State = api.EntryStopped
	case s.EndReason == api.Stopped || s.Stopping:
		entry.State = api.EntryStopped
	case s.LastTurn != nil && s.LastTurn.Outcome == api.OutcomeFailed && len(s.Outbox) == 0:
		entry.State, entry.Error = api.EntryFailed, s.LastTurn.Error
	case s.Finished:
		entry.State, entry.Error = api.EntryStopped, "its turn was interrupted"
	case s.Status == api.Ended && s.ExitCode != nil:
		entry.State, entry.Error = api.EntryFailed, cmp.Or(s.Error, fmt.Sprintf("it exited with %d", *s.ExitCode))
	case s.Status == api.Ended:
		entry.State, entry.Error = api.EntryFailed, cmp.Or(s.Error, "it was "+string(s.EndReason))
	}
	for _, waiting := range s.Waiting {
		if entry.State == api.EntryRunning && waiting.Cause == api.CauseStalled {
			entry.State, entry.Error = api.EntryStalled, "its agent shows no progress"
		}
	}
	return entry
}
