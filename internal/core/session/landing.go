package session

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/andon/andon/api"
)

// Land queues the session's work to land. The first task saves the work right away, so that
// what the agent does while the landing waits in the repo's queue is not included.
func (s Session) Land(landingID string, request api.NewLanding) (Change, error) {
	landing, err := s.PlanLanding(request)
	switch {
	case err != nil:
		return Change{}, err
	case s.Landing.UnderWay():
		return Change{}, api.Conflict(api.CodeAlreadyLanding, "the session is landing already")
	case s.Rewinding:
		return Change{}, errRewinding
	case s.InTurn || s.Status == api.Queued || s.Status == api.Starting:
		return Change{}, api.Conflict(api.CodeTurnUnderWay, "the agent is still working").WithHint("wait for its turn to end, or cancel that")
	}
	landing.ID = landingID
	return s.Record().withdraw(causedBy(api.CauseLanding)).record(landing).
		queue(api.Work{Take: &landing}).
		queue(api.Work{Land: &api.LandWork{LandRequested: landing, Session: s.Spec}}), nil
}

// PlanLanding validates a request, and fills in its defaults. A preview and a landing both start from the result.
func (s Session) PlanLanding(request api.NewLanding) (api.LandRequested, error) {
	switch {
	case s.Worktree == nil:
		return api.LandRequested{}, api.Conflict(api.CodeNoWorktree, "the session has no worktree of its own to land from")
	case request.Into == "" && s.Worktree.Base == "":
		return api.LandRequested{}, api.Invalid(api.CodeNoBase, "the session started from no branch").WithHint("name the branch to land into")
	case hasNUL(request.Into, request.Message, request.Tree):
		return api.LandRequested{}, api.Invalid(api.CodeBadText, "the branch, message and tree can't hold a NUL character")
	}
	landing := api.LandRequested{NewLanding: request}
	landing.Strategy = cmp.Or(request.Strategy, api.Squash)
	landing.Into = cmp.Or(request.Into, s.Worktree.Base)
	if strings.TrimSpace(request.Message) == "" {
		landing.Message = s.Title
		landing.DefaultMessage = true
		if s.Bead != "" {
			landing.Message += "\n\nBead: " + s.Bead
		}
	}
	return landing, nil
}

// IsBase reports whether landing on a branch counts as landing on the session's base. If the session has
// no base, every branch counts.
func (s Session) IsBase(branch string) bool {
	return s.Worktree == nil || s.Worktree.Base == "" || s.Worktree.Base == branch
}

// onLanded records a landing. A landing on the base also closes the bead, and stops a dispatched session.
func (c Change) onLanded(e api.LandSucceeded) Change {
	c = c.record(e)
	if !c.next.IsBase(e.Into) {
		return c // The bead stays open, and a dispatched session goes on, until the base has the work.
	}
	if c.next.Bead != "" {
		c = c.queue(api.Work{Bead: &api.BeadWork{ID: c.next.Bead, CloseAs: fmt.Sprintf("Landed on %s as %.12s", e.Into, e.Commit)}})
	}
	if s := c.next; s.Dispatched && s.Status != api.Ended && !s.Stopping {
		c = c.record(api.StopRequested{}).queue(api.Work{Stop: &struct{}{}})
	}
	return c
}

// onLandFailed records a failed landing, and opens an alert. If the agent can fix the cause, the alert
// has a message that asks the agent to fix it.
func (c Change) onLandFailed(e api.LandFailed) Change {
	into := c.next.Landing.Into
	files := strings.Join(e.Paths, "\n")
	alert := api.Request{Cause: api.CauseLanding, Title: "Could not land", Detail: strings.TrimSpace(e.Output + "\n" + files)}
	switch e.Reason {
	case api.LandConflict:
		alert.Title = "Conflicts with " + into
		alert.Feedback = fmt.Sprintf("Your work could not land, because it conflicts with the branch %s. Follow the steps below, "+
			"and resolve the conflicts so that both sides' intent is kept.\n\n%s", into, alert.Detail)
	case api.LandCheck:
		alert.Title = "The check failed"
		alert.Feedback = fmt.Sprintf("Your work could not land, because the repo's check failed on it once merged with the branch %[1]s. "+
			"Fix the cause. If it passes in your worktree, merge %[1]s into your branch first. The check printed:\n\n%s", into, alert.Detail)
	case api.LandEmpty:
		alert.Title = "Nothing to land"
	case api.LandSecrets:
		alert.Title = "New files look like secrets"
	case api.LandDirtyBase, api.LandChanged, api.LandError:
	}
	if c.next.IsPlain() {
		alert.Feedback = "" // A shell would run the message as a command.
	}
	return c.record(e).raiseAlert(alert).releaseBeadIfAbandoned(c.next.EndReason)
}
