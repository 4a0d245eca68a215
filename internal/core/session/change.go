package session

import "github.com/andon/andon/api"

// Change is what a rule decided. Its events and tasks commit together.
type Change struct {
	Events []api.Payload
	Tasks  []api.Work

	next Session // the state so far, for the rule's later steps
}

// Record is the change that only logs events.
func (s Session) Record(events ...api.Payload) Change {
	return Change{next: s}.record(events...)
}

func (c Change) record(events ...api.Payload) Change {
	for _, payload := range events {
		c.Events = append(c.Events, payload)
		c.next, _ = c.next.Apply(api.Event{SessionID: c.next.ID, Payload: payload})
	}
	return c
}

func (c Change) then(work api.Work) Change {
	c.Tasks = append(c.Tasks, work)
	return c
}

// and adds what a further rule decided on the state so far.
func (c Change) and(more Change) Change {
	c = c.record(more.Events...)
	c.Tasks = append(c.Tasks, more.Tasks...)
	return c
}

func (c Change) instruct(instruction api.Instruction) Change {
	return c.then(api.Work{Instruct: &instruction})
}

// proceed does what the session's new state allows: it sends waiting messages
// to the agent, notes when the work is finished, and has an entrant's checked.
func (c Change) proceed() Change { return c.converse().checkIfDue() }

func (c Change) converse() Change {
	s := c.next
	if s.Stopping || s.Rewinding || !s.Status.Running() {
		return c
	}
	for _, message := range s.Outbox {
		if !message.Dispatched {
			c = c.record(api.MessageDispatched{ID: message.ID}).
				instruct(api.Instruction{Deliver: &api.Delivery{MessageID: message.ID, Steer: message.Steer, Handover: s.isComposed(message)}})
		}
	}
	// An agent can work between turns, as when it compacts its history.
	working := s.Status == api.Working && !s.StatusGuessed
	if s.Resting && !working && len(s.Outbox) == 0 && len(s.Waiting) == 0 {
		finished := api.WorkFinished{Outcome: api.OutcomeCompleted}
		if s.LastTurn != nil {
			finished.Outcome = s.LastTurn.Outcome
		}
		c = c.record(finished)
	}
	return c
}

// isComposed reports whether Andon wrote a message. A fork's hand-over comes this way if its first start failed.
func (s Session) isComposed(message Outgoing) bool {
	isHandover := s.Fork != nil && !s.Fork.History && message.Original != nil
	return message.Composed || isHandover || message.ID == api.BriefID(s.ID)
}

// dropQueued fails the messages that have not left the core. The session's
// holder knows the fate of the others.
func (c Change) dropQueued(why string) Change {
	for _, message := range c.next.Outbox {
		if !message.Dispatched {
			c = c.record(api.MessageSettled{ID: message.ID, State: api.MessageFailed, Error: why})
		}
	}
	return c
}

func (c Change) end(ended api.SessionEnded) Change {
	for _, message := range c.next.Outbox {
		settled := api.MessageSettled{ID: message.ID, State: api.MessageFailed, Error: api.NotDeliveredBeforeEnd}
		if message.Dispatched && ended.Reason == api.Lost {
			settled.State, settled.Error = api.MessageUncertain, "the session was lost while it was being handed over"
		}
		c = c.record(settled)
	}
	// A landing's failure is still there to be sent back, and a bead to be seen to.
	return c.withdraw(func(w api.Waiting) bool { return w.Cause != api.CauseLanding && w.Cause != api.CauseBead }).
		record(ended).alertOnFailure(ended).releaseIfAbandoned(ended)
}
