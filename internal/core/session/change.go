package session

import "github.com/andon/andon/api"

// Change is what a rule has decided: the events to log and the tasks to queue. They are committed together.
//
// A rule builds it step by step. Each method returns the change with one more step, and
// each recorded event is applied at once, so that later steps see its effect.
type Change struct {
	Events []api.Payload
	Tasks  []api.Work

	next Session // the state after Events
}

// Record starts a change with the given events. With no events, it is the change that does nothing.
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

func (c Change) queue(work api.Work) Change {
	c.Tasks = append(c.Tasks, work)
	return c
}

// instruct queues an instruction for the running agent.
func (c Change) instruct(instruction api.Instruction) Change {
	return c.queue(api.Work{Instruct: &instruction})
}

// merge appends the change of another rule.
func (c Change) merge(more Change) Change {
	c = c.record(more.Events...)
	c.Tasks = append(c.Tasks, more.Tasks...)
	return c
}

// advance does whatever the new state allows: it dispatches waiting messages,
// records that the work is finished, and starts the check of a race's entrant.
func (c Change) advance() Change { return c.advanceConversation().queueCheckIfDue() }

// end records the end of a run, and everything that follows from it.
func (c Change) end(ended api.SessionEnded) Change {
	for _, message := range c.next.Outbox {
		settled := api.MessageSettled{ID: message.ID, State: api.MessageFailed, Error: api.NotDeliveredBeforeEnd}
		if message.Dispatched && ended.Reason == api.Lost {
			settled.State = api.MessageUncertain
			settled.Error = "the session was lost while it was being handed over"
		}
		c = c.record(settled)
	}
	// Alerts about a landing or a bead stay open, because the user can still act on them.
	endsWithRun := func(w api.Waiting) bool { return w.Cause != api.CauseLanding && w.Cause != api.CauseBead }
	return c.withdraw(endsWithRun).record(ended).alertOnBadEnd(ended).releaseBeadIfAbandoned(ended.Reason)
}

// remove records the removal of the session.
func (c Change) remove(removed api.SessionRemoved) Change {
	removed.Usage = c.next.Spending()
	return c.withdraw(anyEscalation).record(removed)
}
