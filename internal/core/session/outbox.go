package session

import (
	"slices"

	"github.com/andon/andon/api"
)

// Outbox holds a user's messages from their creation until they are settled, oldest first.
// A message is settled when it gets its final state: delivered, failed or uncertain.
type Outbox []Outgoing

// Outgoing is a message in the Outbox.
type Outgoing struct {
	ID         string `json:"id"`
	Steer      bool   `json:"steer,omitempty"`
	Composed   bool   `json:"composed,omitempty"`
	Dispatched bool   `json:"dispatched,omitempty"` // a task to deliver it has been queued
	// Original is the message without its text. It is kept only while the message waits for the agent to start.
	Original *api.MessageCreated `json:"original,omitempty"`
}

func (o Outbox) index(messageID string) int {
	return slices.IndexFunc(o, func(m Outgoing) bool { return m.ID == messageID })
}

func (o Outbox) has(messageID string) bool { return o.index(messageID) >= 0 }

func (o Outbox) withDispatched(messageID string) Outbox {
	if i := o.index(messageID); i >= 0 {
		o = slices.Clone(o)
		o[i].Dispatched = true
	}
	return o
}

// withoutOriginals returns a copy of the outbox with every Original cleared, so that a resume does not
// send those messages again.
func (o Outbox) withoutOriginals() Outbox {
	o = slices.Clone(o)
	for i := range o {
		o[i].Original = nil
	}
	return o
}

func addToOutbox(s *Session, message api.MessageCreated) {
	outgoing := Outgoing{ID: message.ID, Steer: message.Steer, Composed: message.Composed}
	// A bead's text is not kept for a resume, because the worker then reads the bead again.
	if !s.Status.Running() && message.ID != api.BriefID(s.ID) {
		message.Text = "" // The store fills it in again, so that the session's state stays small.
		outgoing.Original = &message
	}
	s.Outbox = append(slices.Clip(s.Outbox), outgoing)
	s.Undelivered = slices.DeleteFunc(slices.Clone(s.Undelivered), func(m api.MessageCreated) bool { return m.ID == message.ID })
}

// removeFromOutbox removes a settled message. If the agent never started, the message is kept for a resume.
func removeFromOutbox(s *Session, settled api.MessageSettled) {
	i := s.Outbox.index(settled.ID)
	if i < 0 {
		return
	}
	original := s.Outbox[i].Original
	s.Outbox = slices.Delete(slices.Clone(s.Outbox), i, i+1)
	switch {
	case settled.State != api.MessageFailed: // The agent has started.
		s.Outbox = s.Outbox.withoutOriginals()
	case original != nil && settled.Error == api.NotDeliveredBeforeEnd:
		s.Undelivered = append(slices.Clip(s.Undelivered), *original)
	}
}
