package dispatch

import (
	"slices"

	"github.com/andon/andon/api"
)

// How often a session gets another try before it waits for a human.
const (
	maxSendBacks = 3
	maxRevivals  = 2
)

type action string

const (
	wait     action = "leave"
	land     action = "land"
	sendBack action = "send back"
	revive   action = "resume"
)

// step is what is due for a session. Its cause is the id of the event or alert that it answers, and is answered once.
type step struct {
	action action
	cause  string
}

var nothing = step{action: wait}

// history is a session's turning points, newest first.
type history []api.Event

// turningPoints say what a session's fields can't: which came last.
var turningPoints = []string{
	"work.finished", "turn.started", "turn.cancelled", "message.dispatched", "land.requested", "session.ended", "session.resumed",
}

// last gives the latest event of any of these types, or the zero event.
func (h history) last(types ...string) api.Event {
	for _, event := range h {
		if slices.Contains(types, event.Type) {
			return event
		}
	}
	return api.Event{}
}

// lastLandingOnBase skips the landings that a human aimed at another branch.
func (h history) lastLandingOnBase(s api.Session) api.Event {
	for _, event := range h {
		if landing, ok := event.Payload.(api.LandRequested); ok && isBase(s, landing.Into) {
			return event
		}
	}
	return api.Event{}
}

func isBase(s api.Session, branch string) bool { return s.Worktree == nil || s.Worktree.Base == branch }

func (h history) deaths() (n int) {
	for _, event := range h {
		if isDeath(event) {
			n++
		}
	}
	return n
}

// isDeath is false of a start that failed, which would only fail again.
func isDeath(event api.Event) bool {
	end, ok := event.Payload.(api.SessionEnded)
	return ok && (end.Reason == api.Lost || end.Reason == api.Exited && end.ExitCode != nil && *end.ExitCode != 0)
}

// isInHand is false of a session that has landed on its base or is landing, and of one that a human has stopped.
func isInHand(s api.Session) bool {
	return s.Dispatched && !s.LandedOnBase && !s.Landing.UnderWay() && s.EndReason != api.Stopped
}

// decide says what is due for a session that is in hand. open may hold other sessions' escalations too.
func decide(d api.Dispatch, s api.Session, past history, open []api.Escalation) step {
	if past.last("turn.cancelled", "turn.started", "message.dispatched", "session.resumed").Type == "turn.cancelled" {
		return nothing // A human has stepped in.
	}
	if past.last("work.finished", "turn.started", "message.dispatched", "land.requested", "session.ended", "session.resumed").Seq > s.Seq {
		return nothing // It has moved on since it was read.
	}
	if alert, ok := alertOf(s, api.CauseLanding); ok {
		hasFeedback := slices.ContainsFunc(open, func(e api.Escalation) bool { return e.ID == alert.ID && e.Feedback != "" })
		if hasFeedback && isBase(s, s.Landing.Into) && s.Landing.Failures <= maxSendBacks {
			return step{sendBack, alert.ID}
		}
		return nothing
	}
	if finish, ok := finishOf(s, past); ok {
		if d.Land && finish.Seq > past.lastLandingOnBase(s).Seq {
			return step{land, finish.ID}
		}
		return nothing
	}
	// A dismissed alert is a human's word to leave it. A resume withdraws the alert, and may yet lack its message.
	_, alerted := alertOf(s, api.CauseFailed)
	untold := s.Status != api.Ended && past.last(turningPoints...).Type == "session.resumed"
	if end := past.last("session.ended"); !s.Finished && isDeath(end) && past.deaths() <= maxRevivals && (untold || alerted && s.Status == api.Ended) {
		return step{revive, end.ID}
	}
	return nothing
}

// finishOf gives the event by which the agent said that its work was done, if that still stands.
func finishOf(s api.Session, past history) (api.Event, bool) {
	if s.Finished {
		// The agent's word stands even if it has died since.
		event := past.last("work.finished")
		work, _ := event.Payload.(api.WorkFinished)
		asks := slices.ContainsFunc(s.Waiting, func(w api.Waiting) bool { return w.Kind != api.Alert })
		return event, work.Outcome == api.OutcomeCompleted && !asks && !endedBadly(s.LastTurn)
	}
	exitedCleanly := s.EndReason == api.Exited && s.ExitCode != nil && *s.ExitCode == 0
	return past.last("session.ended"), exitedCleanly && len(s.Waiting) == 0 && !endedBadly(s.LastTurn)
}

func endedBadly(turn *api.TurnFinished) bool {
	return turn != nil && turn.Outcome != api.OutcomeCompleted
}

func alertOf(s api.Session, cause api.Cause) (api.Waiting, bool) {
	at := slices.IndexFunc(s.Waiting, func(w api.Waiting) bool { return w.Cause == cause })
	if at < 0 {
		return api.Waiting{}, false
	}
	return s.Waiting[at], true
}
