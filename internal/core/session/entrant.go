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

	Winner string `json:"winner,omitempty"`
}

func (s Session) applyRace(event api.Event) (Session, bool) {
	e := &s.Entrant
	finish := func() { e.FinishedAt, e.Due, e.Result = &event.Time, true, nil }
	reopen := func() { e.FinishedAt, e.Due, e.Result = nil, false, nil }
	switch p := event.Payload.(type) {
	case api.WorkFinished:
		finish()
	case api.SessionEnded:
		if p.Reason == api.Exited && e.FinishedAt == nil {
			finish()
		}
	case api.Rewound:
		if e.FinishedAt != nil {
			e.Due, e.Result = true, nil
		}
	case api.MessageCreated:
		if p.Role == api.RoleUser {
			reopen()
		}
	case api.SessionResumed:
		if s.IsPlain() {
			reopen()
		}
	case api.TurnStarted:
		reopen()
	case api.RacePinned:
		e.Pinned = true
		return s, true
	case api.RacePicked:
		e.Winner = p.Winner
		return s, true
	case api.CheckStarted:
		e.Checks, e.Checking, e.Due = e.Checks+1, p.ID, false
		return s, true
	case api.CheckFinished:
		if e.Checking = ""; e.FinishedAt != nil && !e.Due {
			e.Result = &p
		}
		return s, true
	}
	return s, false
}

// checkIfDue queues the check of an entrant that has finished, one at a time.
func (c Change) checkIfDue() Change {
	s := c.next
	if e := s.Entrant; !e.Due || e.Checking != "" || e.Winner != "" || s.Removed {
		return c
	}
	check := api.CheckStarted{ID: fmt.Sprintf("%s-check%d", s.ID, s.Entrant.Checks+1)}
	return c.record(check).then(api.Work{Check: &api.CheckWork{CheckStarted: check, Session: s.Spec}})
}

// Win lands an entrant that was picked.
func (s Session) Win(landingID string, request api.NewLanding) (Change, error) {
	if result := s.Entrant.Result; result != nil && result.Tree != "" && result.Changes.Files == 0 && s.Changes.Files == 0 {
		return Change{}, api.Conflict("nothing_changed", "session %s changed nothing, so it can't win", s.ID).WithHint("pick another")
	}
	landing, err := s.Land(landingID, request)
	return s.Record(api.RacePicked{Winner: s.ID}).and(landing), err
}

// Lose stops an entrant because another was picked. Its work stays.
func (s Session) Lose(winner string) (Change, error) {
	change := s.Record(api.RacePicked{Winner: winner})
	if s.Status == api.Ended || s.Stopping {
		return change, nil
	}
	stop, err := change.next.Stop()
	return change.and(stop), err
}

// HasWon reports whether the session was picked in its race, and that pick has not failed.
func (s Session) HasWon() bool {
	return s.Entrant.Winner == s.ID && (s.Landed || s.Landing != nil && s.Landing.State != api.LandRefused)
}

// HasLost reports whether another entrant of the session's race was picked.
func (s Session) HasLost() bool { return s.Entrant.Winner != "" && s.Entrant.Winner != s.ID }

// HoldsBead reports whether the session has claimed its bead, and still has a use for the claim.
func (s Session) HoldsBead() bool {
	return s.Assignment != nil && !s.HasLost() && (s.Landed || s.Landing.UnderWay() || !s.abandonsBead(s.EndReason))
}

// Entry gives the session's line in its race, without a rank.
func (s Session) Entry() api.Entry {
	e := s.Entrant
	entry := api.Entry{
		SessionID: s.ID, Agent: s.Agent, Model: s.Model, State: api.EntryRunning,
		Changes: s.Changes, FinishedAt: e.FinishedAt, Usage: s.Usage, Landing: s.Landing, Removed: s.Removed,
	}
	switch {
	case e.Result != nil:
		entry.State, entry.CheckPassed, entry.CheckOutput = api.EntryFinished, e.Result.Passed, e.Result.Output
		entry.Checkpoint, entry.Changes = e.Result.Checkpoint, e.Result.Changes
	case e.FinishedAt != nil && e.Checking != "":
		entry.State = api.EntryChecking
	case e.FinishedAt != nil && s.HasLost(): // It will never be checked, so it must not rank as if it had passed.
		entry.State = api.EntryStopped
	case e.FinishedAt != nil:
		entry.State = api.EntryFinished
	case s.EndReason == api.Stopped || s.Stopping:
		entry.State = api.EntryStopped
	case s.Status == api.Ended:
		entry.State, entry.Error = api.EntryFailed, cmp.Or(s.Error, "it was "+string(s.EndReason))
	case s.LastTurn != nil && s.LastTurn.Outcome == api.OutcomeFailed && len(s.Outbox) == 0:
		entry.State, entry.Error = api.EntryFailed, s.LastTurn.Error
	}
	for _, waiting := range s.Waiting {
		if entry.State == api.EntryRunning && waiting.Cause == api.CauseStalled {
			entry.State, entry.Error = api.EntryStalled, "its agent shows no progress"
		}
	}
	return entry
}
