package session

import (
	"slices"

	"github.com/andon/andon/api"
)

// Observe takes in a worker's report. Workers resend, so what is already known
// is dropped; a worker with no claim to the run is refused.
func (s Session) Observe(worker string, report api.Report) (Change, error) {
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
		if !change.next.isNews(event, live) {
			continue
		}
		if ended, ok := event.(api.SessionEnded); ok {
			change = change.end(change.next.explain(ended))
		} else {
			change = change.record(event)
		}
	}
	return change.dispatch(), nil
}

// isNews reports whether a worker's event adds to the state. live says that it
// comes from a run that is still going.
func (s Session) isNews(event api.Payload, live bool) bool {
	switch e := event.(type) {
	case api.SessionAssigned:
		return s.Status == api.Queued
	case api.WorktreeCreated:
		return live && (s.Worktree == nil || *s.Worktree != e.Worktree)
	case api.SessionLaunched:
		return live && !s.Launched
	case api.StatusChanged:
		return live && (e.Status != s.Status || e.Guessed != s.StatusGuessed)
	case api.SessionEnded:
		return live
	case api.WorktreeChanged:
		return e.Changes != s.Changes
	case api.MessageSettled:
		return slices.Contains(s.Outbox, e.ID)
	case api.SessionRemoved:
		return true
	}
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
	return s.Record(s.LastHeard).dispatch()
}

// LeaseLost decides the fate of a task whose worker vanished while holding it.
// What types into a terminal is never tried again, since it may have been typed.
func (s Session) LeaseLost(work api.Work) (change Change, retry bool) {
	if work.Deliver != nil && slices.Contains(s.Outbox, work.Deliver.MessageID) {
		return s.Record(api.MessageSettled{
			ID:    work.Deliver.MessageID,
			State: api.MessageUncertain,
			Error: "its worker stopped while handing it over",
		}).dispatch(), false
	}
	return s.Record(), work.Deliver == nil && work.Interrupt == nil
}
