package session

import "github.com/andon/andon/api"

// Observe records the events in a worker's report, except those that shouldRecord rejects. It refuses a worker
// that the session does not belong to. rules are the approval rules that may apply to the report.
func (s Session) Observe(worker string, report api.Report, rules []api.Rule) (Change, error) {
	if s.Worker != "" && s.Worker != worker {
		return Change{}, api.Conflict(api.CodeStale, "session %s belongs to another worker", s.ID)
	}
	change := s.Record()
	for _, event := range report.Events {
		runIsLive := report.Run == s.Run && change.next.Status != api.Ended
		if _, isAssignment := event.(api.SessionAssigned); isAssignment && !runIsLive {
			return Change{}, api.Conflict(api.CodeStale, "run %d of session %s is over", report.Run, s.ID)
		}
		if shouldRecord(&change.next, event, runIsLive) {
			change = change.observe(event, rules)
		}
	}
	return change.advance(), nil
}

// observe records a worker's event, with everything that follows from it. An event that has no case here is only recorded.
func (c Change) observe(event api.Payload, rules []api.Rule) Change {
	switch e := event.(type) {
	case api.SessionEnded:
		if c.next.Stopping {
			// A worker that restarted in the middle of the stop sees only that the process is gone.
			e = api.SessionEnded{Reason: api.Stopped, ExitCode: e.ExitCode}
		}
		return c.end(e)
	case api.SessionRemoved:
		return c.remove(e)
	case api.EscalationOpened:
		return c.escalate(e.Request, rules)
	case api.TurnStarted:
		return c.withdraw(causedBy(api.CauseFailed)).withdraw(causedBy(api.CauseLanding)).record(e)
	case api.LandSucceeded:
		return c.onLanded(e)
	case api.LandFailed:
		return c.onLandFailed(e)
	case api.BeadAssigned:
		return c.onBeadAssigned(e)
	case api.CheckpointCreated:
		return c.onCheckpoint(e)
	case api.RewindStarted:
		return c.record(api.RewindStarted{Undo: c.next.Checkpoint})
	case api.Rewound:
		return c.onRewound(e)
	case api.RacePinned:
		return c.record(e).queueStart()
	case api.CheckFinished:
		if e.Tree == c.next.Timeline.Files.Tree {
			e.Checkpoint = c.next.Checkpoint
		}
		return c.record(e)
	case api.MessageCreated:
		if e.Typed { // The agent has it already, so it must never wait in the outbox.
			return c.record(e, api.MessageSettled{ID: e.ID, State: api.MessageDelivered})
		}
	case api.MessageSettled:
		// A user who sends a message sees whether it arrives, but nobody watches a dispatched session.
		switch {
		case !c.next.Dispatched:
		case e.State == api.MessageUncertain:
			return c.record(e).alertFailure("A message may not have reached the agent", e.Error)
		case e.State == api.MessageFailed && e.Error != cancelledMessage:
			return c.record(e).alertFailure("A message did not reach the agent", e.Error)
		}
	case api.TurnFinished:
		if e.Outcome == api.OutcomeFailed {
			return c.record(e).alertFailure("The turn failed", e.Error)
		}
		if e.Outcome == api.OutcomeCancelled && c.next.IsOverBudget() {
			e.Cause = api.CauseOverBudget
			e.Error = c.next.BudgetSummary()
		}
		return c.record(e)
	}
	return c.record(event)
}

// WorkerLost marks a session as unreachable, because its worker has gone silent.
// The session is never given to another worker, because its agent may still be editing files.
func (s Session) WorkerLost() Change {
	if s.Status != api.Starting && !s.Status.Running() {
		return s.Record()
	}
	return s.Record(api.StatusChanged{Status: api.Unreachable})
}

// WorkerBack undoes WorkerLost.
func (s Session) WorkerBack() Change {
	if s.Status != api.Unreachable {
		return s.Record()
	}
	return s.Record(s.PreviousStatus).advance()
}
