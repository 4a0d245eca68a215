package land

import (
	"github.com/andon/andon/api"
	gitland "github.com/andon/andon/internal/git/land"
	"github.com/andon/andon/internal/worker/session"
)

const recordFile = "landing.json"

// record is the progress of a session's latest landing, which is kept on disk.
type record struct {
	ID    string `json:"id"`
	Round int    `json:"round"`
	// Candidate is the merge commit that this round tries to land. It is set once the round's check can start. From
	// then on the check may be running.
	Candidate *gitland.Candidate `json:"candidate,omitempty"`

	// At most one outcome is set. It is saved before the cleanup, because afterwards nothing
	// else shows how the landing ended.
	Succeeded   *api.LandSucceeded     `json:"succeeded,omitempty"`
	PullRequest *api.PullRequestOpened `json:"proposed,omitempty"`
	Failed      *api.LandFailed        `json:"failed,omitempty"`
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
	case r.PullRequest != nil:
		return *r.PullRequest
	case r.Failed != nil:
		return *r.Failed
	}
	return nil
}
