package session

import (
	"cmp"

	"github.com/andon/andon/api"
)

// assigned takes in a claim. It brings the session's brief, until one has reached the agent.
func (c Change) assigned(e api.BeadAssigned) Change {
	brings, brief := c.next.bringsBrief(e), e.Brief
	e.Brief = ""
	c = c.record(e)
	if brings {
		c = c.record(api.MessageCreated{ID: api.BriefID(c.next.ID), Role: api.RoleUser, Text: brief})
	}
	return c
}

func (s Session) bringsBrief(e api.BeadAssigned) bool {
	return e.Brief != "" && !s.Briefed && s.outboxIndex(api.BriefID(s.ID)) < 0
}

func (s Session) withAssignment(e api.BeadAssigned) Session {
	s.Assignment, s.Bead, s.Repo = &e.Assignment, e.ID, cmp.Or(e.Repo, s.Repo)
	if s.Spec.Untitled {
		s.Title = cmp.Or(headline(e.Title), s.Title)
	}
	return s
}

// releaseIfAbandoned lets go of the bead of a session that will do no more for
// it. One that finished its work, or was lost, keeps it for a landing or a resume.
func (c Change) releaseIfAbandoned(ended api.SessionEnded) Change {
	s := c.next
	if s.Bead == "" || s.Worker == "" || s.LandedOnBase || s.Landing.UnderWay() || !s.abandonsBead(ended.Reason) {
		return c
	}
	return c.then(api.Work{Bead: &api.BeadWork{ID: s.Bead}})
}

func (s Session) abandonsBead(reason api.EndReason) bool {
	return reason == api.Stopped || reason == api.Failed || reason == api.Exited && s.Changes.Files == 0
}

// IsAtWork reports whether the session may still add to its work unasked.
func (s Session) IsAtWork() bool { return s.Status != api.Ended && !s.Finished }

// HasUnlandedWork reports whether a bead that depends on this session's must wait.
func (s Session) HasUnlandedWork() bool {
	if s.HasLost() {
		return false
	}
	// Only a later attempt to land on the base shows that there is more work.
	if s.LandedOnBase && (!s.isBase(s.Landing.Into) || s.Landing.State == api.Landed || s.Landing.Reason == api.LandEmpty) {
		return false
	}
	// A live session's changes are counted a little after it has finished.
	return s.Status != api.Ended || s.Changes.Files > 0
}

// HasCompletedBead reports whether the session's work is on its base, and it is not adding to it.
// Another session may then take its bead, if that is reopened.
func (s Session) HasCompletedBead() bool {
	return s.LandedOnBase && !s.HasUnlandedWork() && (s.Status == api.Ended || s.Status == api.Idle || s.Finished)
}
