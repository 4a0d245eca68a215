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

// dispatch sends the next message on its way, if the program can take one.
func (c Change) dispatch() Change {
	s := c.next
	if len(s.Outbox) == 0 || s.Dispatched || s.Stopping || !s.Status.Running() {
		return c
	}
	return c.record(api.MessageDispatched{ID: s.Outbox[0]}).
		then(api.Work{Deliver: &api.DeliverWork{MessageID: s.Outbox[0]}})
}

// dropQueued fails the waiting messages. One that is on its way is left for
// its task to settle.
func (c Change) dropQueued(why string) Change {
	waiting := c.next.Outbox
	if c.next.Dispatched {
		waiting = waiting[1:]
	}
	for _, id := range waiting {
		c = c.record(api.MessageSettled{ID: id, State: api.MessageFailed, Error: why})
	}
	return c
}

func (c Change) end(ended api.SessionEnded) Change {
	return c.dropQueued("the session ended first").record(ended)
}
