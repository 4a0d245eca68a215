package session

import (
	"fmt"
	"time"

	"github.com/andon/andon/api"
)

// Entrant is the state that a session has only if it is in a race.
type Entrant struct {
	Pinned bool `json:"pinned,omitempty"` // the commit to start from is known

	FinishedAt *time.Time         `json:"finished_at,omitempty"` // nil while the entrant is working
	CheckDue   bool               `json:"due,omitempty"`         // the entrant has finished since its last check started
	Checks     int                `json:"checks,omitempty"`      // how many have started
	Checking   string             `json:"checking,omitempty"`    // the id of the running check
	Result     *api.CheckFinished `json:"result,omitempty"`      // nil unless the finished work has been checked

	// CheckedAt is the session's checkpoint at the time that Result was reported.
	CheckedAt string `json:"checked_at,omitempty"`

	Winner string `json:"winner,omitempty"` // the session that was picked
	// OldLanding is the id of a failed landing from before the entrant went back to work.
	OldLanding string `json:"old_landing,omitempty"`
}

// queueCheckIfDue queues the repo's check for an entrant that has finished. Only one check runs at a time.
func (c Change) queueCheckIfDue() Change {
	s := c.next
	isDue := s.Entrant.CheckDue || s.changedSinceCheck()
	if !isDue || s.Entrant.Checking != "" || s.Removed {
		return c
	}
	check := api.CheckStarted{ID: fmt.Sprintf("%s-check%d", s.ID, s.Entrant.Checks+1)}
	return c.record(check).queue(api.Work{Check: &api.CheckWork{CheckStarted: check, Session: s.Spec}})
}

// changedSinceCheck reports whether a later checkpoint differs from the files that were checked, for
// example after an edit by hand.
func (s Session) changedSinceCheck() bool {
	e := s.Entrant
	if e.Result == nil || s.Landed || s.Landing.UnderWay() || s.Rewinding {
		return false
	}
	return s.Checkpoint != e.CheckedAt && s.Timeline.Files.Tree != e.Result.Tree
}

// Win records that this entrant was picked, and queues its landing.
func (s Session) Win(landingID string, request api.NewLanding) (Change, error) {
	if result := s.Entrant.Result; result != nil && result.Tree != "" && result.Changes.Files == 0 && s.Changes.Files == 0 {
		return Change{}, api.Conflict(api.CodeNothingChanged, "session %s changed nothing, so it can't win", s.ID).WithHint("pick another")
	}
	landing, err := s.Land(landingID, request)
	return s.Record(api.RacePicked{Winner: s.ID}).merge(landing), err
}

// Lose records that another entrant was picked, and stops this one. Its work is kept.
func (s Session) Lose(winner string) (Change, error) {
	// If this entrant's own landing had failed, there is no point in fixing that now.
	change := s.Record(api.RacePicked{Winner: winner}).withdraw(causedBy(api.CauseLanding))
	if s.Status == api.Ended || s.Stopping {
		return change, nil
	}
	stop, err := change.next.Stop()
	return change.merge(stop), err
}

// HasLost reports whether another entrant of the session's race was picked.
func (s Session) HasLost() bool { return s.Entrant.Winner != "" && s.Entrant.Winner != s.ID }
