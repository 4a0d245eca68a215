package session

import (
	"slices"

	"github.com/andon/andon/api"
)

func (s Session) outboxIndex(messageID string) int {
	return slices.IndexFunc(s.Outbox, func(m Outgoing) bool { return m.ID == messageID })
}

// withQueued adds a user's message to the outbox.
func (s Session) withQueued(message api.MessageCreated) Session {
	outgoing := Outgoing{ID: message.ID, Steer: message.Steer, Composed: message.Composed}
	// A bead's brief is left out because the worker writes it again, from the bead as it is by then.
	if !s.Status.Running() && message.ID != api.BriefID(s.ID) {
		message.Text = "" // The store fills it in again, so that the session's state stays small.
		outgoing.Original = &message
	}
	s.Outbox = append(slices.Clip(s.Outbox), outgoing)
	s.Undelivered = slices.DeleteFunc(slices.Clone(s.Undelivered), func(m api.MessageCreated) bool { return m.ID == message.ID })
	return s
}

// withSettled takes a message out of the outbox, and keeps it for a resume if the agent never started.
func (s Session) withSettled(settled api.MessageSettled) Session {
	at := s.outboxIndex(settled.ID)
	if at < 0 {
		return s
	}
	original := s.Outbox[at].Original
	s.Outbox = slices.Delete(slices.Clone(s.Outbox), at, at+1)
	switch {
	case settled.State != api.MessageFailed: // The agent has started.
		s.Outbox = withoutOriginals(s.Outbox)
	case original != nil && settled.Error == api.NotDeliveredBeforeEnd:
		s.Undelivered = append(slices.Clip(s.Undelivered), *original)
	}
	return s
}

func withoutOriginals(outbox []Outgoing) []Outgoing {
	outbox = slices.Clone(outbox)
	for i := range outbox {
		outbox[i].Original = nil
	}
	return outbox
}

// requeueUndelivered records the undelivered messages again. They keep their
// ids, so that each replaces its failed attempt in the conversation.
func (c Change) requeueUndelivered() Change {
	for _, message := range c.next.Undelivered {
		c = c.record(message)
	}
	return c
}
