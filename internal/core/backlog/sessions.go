package backlog

import (
	"slices"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
)

// MayBeUnchanged reports whether a session seems to have finished with no changes,
// while it still holds up dependents or a place in its dispatch. The log's count of
// changes lags behind the files, so only the session's diff can confirm it.
func MayBeUnchanged(s session.Session) bool {
	return !s.IsAtWork() && s.Changes.Files == 0 && !s.Landing.UnderWay() && (s.HasUnlandedWork() || isInProgress(s))
}

// sinceReopening returns the sessions, without those that worked on a bead before
// it was reopened. A session that still has work to land keeps its bead.
func sinceReopening(beads []api.Bead, work Work) []session.Session {
	latest, unlanded := work.byBead()
	closedBy := map[string]session.Session{}
	for _, bead := range beads {
		s := latest[bead.ID]
		if bead.IsReopened() && s.Assignment != nil && !unlanded[bead.ID] && (s.Status == api.Ended || s.HasCompletedBead()) {
			closedBy[bead.ID] = s
		}
	}
	return slices.DeleteFunc(slices.Clone(work.Sessions), func(s session.Session) bool {
		last, reopened := closedBy[s.Bead]
		return reopened && (s.Assignment != nil || !s.CreatedAt.After(last.CreatedAt))
	})
}
