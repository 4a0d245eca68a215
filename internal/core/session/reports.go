package session

import (
	"slices"

	"github.com/andon/andon/api"
)

// Observe takes in a worker's report. Workers resend, so what is already known
// is dropped; a worker with no claim to the run is refused. rules are those that
// could allow one of the report's approvals.
func (s Session) Observe(worker string, report api.Report, rules []api.Rule) (Change, error) {
	if s.Worker != "" && s.Worker != worker {
		return Change{}, api.Conflict(api.CodeStale, "session %s belongs to another worker", s.ID)
	}
	change := s.Record()
	for _, event := range report.Events {
		_, claims := event.(api.SessionAssigned)
		live := report.Run == s.Run && change.next.Status != api.Ended
		if claims && !live {
			return Change{}, api.Conflict(api.CodeStale, "run %d of session %s is over", report.Run, s.ID)
		}
		if change.next.isNews(event, live) {
			change = change.observe(event, rules)
		}
	}
	return change.proceed(), nil
}

// observe records an event, with all that follows from it.
func (c Change) observe(event api.Payload, rules []api.Rule) Change {
	switch e := event.(type) {
	case api.SessionEnded:
		return c.end(c.next.explain(e))
	case api.SessionRemoved:
		return c.remove(e)
	case api.EscalationOpened:
		return c.escalate(e.Request, rules)
	case api.TurnStarted:
		return c.withdraw(causedBy(api.CauseFailed)).withdraw(causedBy(api.CauseLanding)).record(e)
	case api.LandSucceeded:
		return c.landed(e)
	case api.LandFailed:
		return c.landFailed(e)
	case api.BeadAssigned:
		return c.assigned(e)
	case api.CheckpointCreated:
		return c.record(c.next.place(e))
	case api.RewindStarted:
		return c.record(api.RewindStarted{Undo: c.next.Checkpoint})
	case api.Rewound:
		return c.rewound(e)
	case api.RacePinned:
		return c.record(e).start()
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
		// Whoever sends a message sees its fate, but nobody watches those of a dispatch.
		switch {
		case !c.next.Dispatched:
		case e.State == api.MessageUncertain:
			return c.record(e).alert("A message may not have reached the agent", e.Error)
		case e.State == api.MessageFailed && e.Error != "cancelled":
			return c.record(e).alert("A message did not reach the agent", e.Error)
		}
	case api.TurnFinished:
		if e.Outcome == api.OutcomeFailed {
			return c.record(e).alert("The turn failed", e.Error)
		}
		if e.Outcome == api.OutcomeCancelled && c.next.IsOverBudget() {
			e.Cause, e.Error = api.CauseOverBudget, c.next.BudgetSummary()
		}
		return c.record(e)
	}
	return c.record(event)
}

func (c Change) remove(removed api.SessionRemoved) Change {
	removed.Usage = c.next.Spending()
	return c.withdraw(func(api.Waiting) bool { return true }).record(removed)
}

// isNews reports whether a worker's event adds to the state. live says that it
// comes from a run that is still going.
func (s Session) isNews(event api.Payload, live bool) bool {
	switch e := event.(type) {
	case api.SessionAssigned:
		return s.Status == api.Queued
	case api.SessionPreparing:
		return live && e.Step != s.Activity
	case api.WorktreeCreated:
		return live && (s.Worktree == nil || *s.Worktree != e.Worktree)
	case api.SessionLaunched:
		return live && !s.Launched
	case api.StatusChanged:
		return live && (e.Status != s.Status || e.Guessed != s.StatusGuessed)
	case api.RepoMoved:
		return e.Repo != s.Repo
	case api.WorktreeChanged:
		return e.Changes != s.Changes
	case api.MessageSettled:
		return live && s.outboxIndex(e.ID) >= 0 // A later run may hold a message with the same id.
	case api.MessageCreated:
		return live && (e.Role == api.RoleAssistant || e.Typed)
	case api.EscalationClosed:
		return s.waitsOn(e.ID)
	case api.ModelChanged:
		return live && e.Model != s.Model
	case api.WorkFinished:
		return live && !s.Finished
	case api.LandStarted:
		return s.isLanding(e.ID) && s.Landing.State == api.LandQueued
	case api.LandSucceeded:
		return s.isLanding(e.ID)
	case api.LandFailed:
		return s.isLanding(e.ID)
	case api.PullRequestOpened:
		return s.isLanding(e.ID)
	case api.ConflictsChanged:
		return !slices.EqualFunc(e.Conflicts, s.Conflicts, func(a, b api.Clash) bool { return a.SessionID == b.SessionID && slices.Equal(a.Paths, b.Paths) })
	case api.BeadAssigned:
		return live && (s.Assignment == nil || *s.Assignment != e.Assignment || s.bringsBrief(e))
	case api.EscalationOpened:
		return (live || e.Cause == api.CauseBead) && !s.waitsOn(e.ID)
	case api.CheckpointCreated:
		return s.isWorthSaving(e)
	case api.RewindStarted:
		return s.Rewinding && s.Timeline.Rewind.Undo == ""
	case api.Rewound, api.RewindFailed:
		return s.Rewinding
	case api.RacePinned:
		return live && s.Race != "" && !s.Entrant.Pinned
	case api.CheckFinished:
		return e.ID == s.Entrant.Checking
	case api.SessionRemoved, api.JobFinished, api.BeadTouched:
		return true
	case api.SessionEnded, api.TurnStarted, api.TurnRetrying, api.TurnFinished, api.ThinkingCreated,
		api.ToolStarted, api.ToolFinished, api.PlanUpdated, api.UsageAdded, api.ModelsListed, api.AgentWarned:
		return live
	}
	// The rest are the operator's to decide.
	return false
}

// explain credits an end to the stop that was asked for: a worker that
// restarted in the middle of it sees only that the process is gone.
func (s Session) explain(ended api.SessionEnded) api.SessionEnded {
	if s.Stopping {
		return api.SessionEnded{Reason: api.Stopped, ExitCode: ended.ExitCode}
	}
	return ended
}

// WorkerLost marks a session whose worker went silent. It is never handed to
// another: its agent may still be editing.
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
	return s.Record(s.LastHeard).proceed()
}
