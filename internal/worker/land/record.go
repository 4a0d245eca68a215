package land

import (
	"github.com/andon/andon/api"
	gitland "github.com/andon/andon/internal/git/land"
	"github.com/andon/andon/internal/worker/session"
)

const recordFile = "landing.json"

// record is how far a session's latest landing has come.
type record struct {
	ID    string `json:"id"`
	Round int    `json:"round"`
	// Candidate is set once this round's check can start. From then on the check may be running.
	Candidate *gitland.Candidate `json:"candidate,omitempty"`

	// At most one outcome is set. It is saved before the cleanup, which removes all other evidence of it.
	Succeeded *api.LandSucceeded     `json:"succeeded,omitempty"`
	Proposed  *api.PullRequestOpened `json:"proposed,omitempty"`
	Failed    *api.LandFailed        `json:"failed,omitempty"`
}

// loadRecord returns the saved record of the landing with this id, or a new one.
func loadRecord(s *session.Session, id string) record {
	var saved record
	if err := s.LoadJSON(recordFile, &saved); err != nil || saved.ID != id {
		return record{ID: id, Round: 1}
	}
	return saved
}

// outcome returns the event that ends the landing, or nil if it is still under way.
func (r record) outcome() api.Payload {
	switch {
	case r.Succeeded != nil:
		return *r.Succeeded
	case r.Proposed != nil:
		return *r.Proposed
	case r.Failed != nil:
		return *r.Failed
	}
	return nil
}
