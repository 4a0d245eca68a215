package backlog

import (
	"slices"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
)

// isWorking reports whether a session may still add to its work without further input.
func isWorking(s session.Session) bool { return s.Status != api.Ended && !s.Finished }

// HasUnlandedWork reports whether a session has, or may have, work that is not
// on its base. Beads that depend on the session's bead must then wait.
func HasUnlandedWork(s session.Session) bool {
	if s.HasLost() {
		return false
	}
	// After a landing on the base, only a later attempt to land there shows that there is more work.
	if s.LandedOnBase && (!s.IsBase(s.Landing.Into) || s.Landing.State == api.Landed || s.Landing.Reason == api.LandEmpty) {
		return false
	}
	// The count of a live session's changes lags behind its files, so a zero can't be trusted.
	return s.Status != api.Ended || s.Changes.Files > 0
}

// HasCompletedBead reports whether a session's work is on its base, and the session is
// not adding to it. Another session may then claim the bead, if the bead is reopened.
func HasCompletedBead(s session.Session) bool {
	return s.LandedOnBase && !HasUnlandedWork(s) && (s.Status == api.Ended || s.Status == api.Idle || s.Finished)
}

// MayBeUnchanged reports whether a session seems to have finished with no changes, while
// it still blocks other beads or counts against its dispatch's limit. The log's count of
// changes lags behind the files, so only the session's diff can confirm that there are no changes.
func MayBeUnchanged(s session.Session) bool {
	return !isWorking(s) && s.Changes.Files == 0 && !s.Landing.UnderWay() && (HasUnlandedWork(s) || isInProgress(s))
}

// sessionsSinceReopening returns the sessions, without those that worked on a bead before
// that bead was reopened. A session that still has work to land keeps its bead.
func sessionsSinceReopening(beads []api.Bead, work Work) []session.Session {
	latest, unlanded := work.byBead()
	closedBy := map[string]session.Session{}
	for _, bead := range beads {
		s := latest[bead.ID]
		if bead.IsReopened() && s.Assignment != nil && !unlanded[bead.ID] && (s.Status == api.Ended || HasCompletedBead(s)) {
			closedBy[bead.ID] = s
		}
	}
	return slices.DeleteFunc(slices.Clone(work.Sessions), func(s session.Session) bool {
		last, reopened := closedBy[s.Bead]
		return reopened && (s.Assignment != nil || !s.CreatedAt.After(last.CreatedAt))
	})
}
