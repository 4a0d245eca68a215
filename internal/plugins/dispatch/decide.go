package dispatch

import (
	"slices"

	"github.com/andon/andon/api"
)

// How many more attempts a session gets before it is left for a person.
const (
	maxSendBacks = 3 // after a landing fails
	maxResumes   = 2 // after the agent crashes
)

// action is what the plugin does with a session. The values are part of
// idempotency keys, so changing one could repeat an action across an upgrade.
type action string

const (
	actionNone     action = ""
	actionLand     action = "land"
	actionSendBack action = "send back" // ask the agent to fix what made its landing fail
	actionResume   action = "resume"
)

// step is the next thing to do for a session.
type step struct {
	action action
	// cause is the id of the event or alert that makes the step due. Each cause is acted on only once.
	cause string
}

var noStep = step{action: actionNone}

// history holds a session's events of the types in historyTypes, newest first.
type history []api.Event

// historyTypes are the events whose order matters. A session's fields don't say which of them came last.
var historyTypes = []string{
	"work.finished", "turn.started", "turn.cancelled", "message.dispatched", "land.requested", "session.ended", "session.resumed",
}

// last returns the latest event of any of these types, or the zero event.
func (h history) last(types ...string) api.Event {
	for _, event := range h {
		if slices.Contains(types, event.Type) {
			return event
		}
	}
	return api.Event{}
}

// lastLandingOnBase returns the latest request to land on the session's base, or the zero
// event. It skips landings that a person requested on another branch.
func (h history) lastLandingOnBase(s api.Session) api.Event {
	for _, event := range h {
		if landing, ok := event.Payload.(api.LandRequested); ok && isBase(s, landing.Into) {
			return event
		}
	}
	return api.Event{}
}

func isBase(s api.Session, branch string) bool { return s.Worktree == nil || s.Worktree.Base == branch }

func (h history) countCrashes() int {
	count := 0
	for _, event := range h {
		if isCrash(event) {
			count++
		}
	}
	return count
}

// isCrash reports whether an event says that the session was lost, or exited with an error.
// A failed start is not a crash, because it would only fail again.
func isCrash(event api.Event) bool {
	end, ok := event.Payload.(api.SessionEnded)
	if !ok {
		return false
	}
	exitedWithError := end.Reason == api.Exited && end.ExitCode != nil && *end.ExitCode != 0
	return end.Reason == api.Lost || exitedWithError
}

// isManaged reports whether the plugin is responsible for a session. The responsibility ends once the session is
// landing or has landed on its base, or once a person has stopped it.
func isManaged(s api.Session) bool {
	return s.Dispatched && !s.LandedOnBase && !s.Landing.UnderWay() && s.EndReason != api.Stopped
}

// decide returns the next step for a managed session. open holds the open escalations of all sessions.
func decide(settings api.Dispatch, s api.Session, past history, open []api.Escalation) step {
	if past.last("turn.cancelled", "turn.started", "message.dispatched", "session.resumed").Type == "turn.cancelled" {
		return noStep // A person cancelled the turn, and has taken over.
	}
	if past.last("work.finished", "turn.started", "message.dispatched", "land.requested", "session.ended", "session.resumed").Seq > s.Seq {
		return noStep // The session has changed since s was read.
	}
	if alert, ok := findAlert(s, api.CauseLanding); ok {
		hasFeedback := slices.ContainsFunc(open, func(e api.Escalation) bool { return e.ID == alert.ID && e.Feedback != "" })
		if hasFeedback && isBase(s, s.Landing.Into) && s.Landing.Failures <= maxSendBacks {
			return step{actionSendBack, alert.ID}
		}
		return noStep
	}
	if finish, ok := findFinish(s, past); ok {
		if settings.Land && finish.Seq > past.lastLandingOnBase(s).Seq {
			return step{actionLand, finish.ID}
		}
		return noStep
	}
	if shouldResume(s, past) {
		return step{actionResume, past.last("session.ended").ID}
	}
	return noStep
}

// shouldResume reports whether a session crashed, and is to be resumed and told to continue.
func shouldResume(s api.Session, past history) bool {
	if s.Finished || !isCrash(past.last("session.ended")) || past.countCrashes() > maxResumes {
		return false
	}
	if s.Status == api.Ended {
		// A person who dismisses the crash's alert wants the session left alone.
		_, hasAlert := findAlert(s, api.CauseFailed)
		return hasAlert
	}
	// The session has been resumed, but has not been sent a message after that.
	return past.last(historyTypes...).Type == "session.resumed"
}

// findFinish returns the event by which the agent reported that its work was done.
// It returns false if there is none, or if the work can no longer count as done.
func findFinish(s api.Session, past history) (api.Event, bool) {
	if s.Finished {
		// The report counts even if the agent crashed afterwards.
		event := past.last("work.finished")
		work, _ := event.Payload.(api.WorkFinished)
		isAsking := slices.ContainsFunc(s.Waiting, func(w api.Waiting) bool { return w.Kind != api.Alert })
		return event, work.Outcome == api.OutcomeCompleted && !isAsking && !endedBadly(s.LastTurn)
	}
	exitedCleanly := s.EndReason == api.Exited && s.ExitCode != nil && *s.ExitCode == 0
	return past.last("session.ended"), exitedCleanly && len(s.Waiting) == 0 && !endedBadly(s.LastTurn)
}

func endedBadly(turn *api.TurnFinished) bool {
	return turn != nil && turn.Outcome != api.OutcomeCompleted
}

func findAlert(s api.Session, cause api.Cause) (api.Waiting, bool) {
	i := slices.IndexFunc(s.Waiting, func(w api.Waiting) bool { return w.Cause == cause })
	if i < 0 {
		return api.Waiting{}, false
	}
	return s.Waiting[i], true
}
