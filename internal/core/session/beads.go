package session

import "github.com/andon/andon/api"

// onBeadAssigned records that the session has claimed its bead. If the agent still needs the brief (the
// bead's text), the brief is sent as a message.
func (c Change) onBeadAssigned(e api.BeadAssigned) Change {
	needsBrief := c.next.needsBrief(e)
	brief := e.Brief
	e.Brief = "" // The log needs the text only once, in the message.
	c = c.record(e)
	if needsBrief {
		c = c.record(api.MessageCreated{ID: api.BriefID(c.next.ID), Role: api.RoleUser, Text: brief})
	}
	return c
}

// needsBrief reports whether the bead's text in e must be sent to the agent. It
// must not be sent if the agent already has it, or if it is already in the outbox.
func (s Session) needsBrief(e api.BeadAssigned) bool {
	return e.Brief != "" && !s.Briefed && !s.Outbox.has(api.BriefID(s.ID))
}

// releaseBeadIfAbandoned queues the release of the session's bead, if the session will do no more for it.
func (c Change) releaseBeadIfAbandoned(reason api.EndReason) Change {
	s := c.next
	if s.Bead == "" || s.Worker == "" || !s.AbandonsBead(reason) {
		return c
	}
	release := &api.BeadWork{ID: s.Bead} // With no CloseAs, the bead is released, not closed.
	return c.queue(api.Work{Bead: release})
}

// AbandonsBead reports whether a session that ends for this reason gives up its bead.
// A session that finished with work to land, or was lost, keeps the bead for a landing or a resume.
func (s Session) AbandonsBead(reason api.EndReason) bool {
	if s.LandedOnBase || s.Landing.UnderWay() {
		return false
	}
	return reason == api.Stopped || reason == api.Failed || reason == api.Exited && s.Changes.Files == 0
}
