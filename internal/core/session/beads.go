package session

import "github.com/andon/andon/api"

// onBeadAssigned records a claim. If the agent still needs the bead's text, that becomes a message.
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

// needsBrief reports whether a claim has the bead's text, and that text has neither reached the agent nor is on its way.
func (s Session) needsBrief(e api.BeadAssigned) bool {
	return e.Brief != "" && !s.Briefed && !s.Outbox.has(api.BriefID(s.ID))
}

// releaseBeadIfAbandoned queues the release of the session's bead, if the session will do no more for it.
func (c Change) releaseBeadIfAbandoned(reason api.EndReason) Change {
	s := c.next
	if s.Bead == "" || s.Worker == "" || !s.AbandonsBead(reason) {
		return c
	}
	return c.queue(api.Work{Bead: &api.BeadWork{ID: s.Bead}})
}

// AbandonsBead reports whether a session that ends for this reason gives up its bead.
// One that finished with work to land, or was lost, keeps the bead for a landing or a resume.
func (s Session) AbandonsBead(reason api.EndReason) bool {
	if s.LandedOnBase || s.Landing.UnderWay() {
		return false
	}
	return reason == api.Stopped || reason == api.Failed || reason == api.Exited && s.Changes.Files == 0
}
