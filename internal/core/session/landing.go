package session

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/andon/andon/api"
)

// Land queues the session's work to land. The work is taken at once, so that
// what the agent does while it waits in the repo's queue stays out of it.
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
		return Change{}, api.Conflict(api.CodeTurnUnderWay, "the agent is at work").WithHint("wait for its turn to end, or cancel that")
	}
	landing.ID = landingID
	return s.Record().withdraw(causedBy(api.CauseLanding)).record(landing).
		then(api.Work{Take: &landing}).
		then(api.Work{Land: &api.LandWork{LandRequested: landing, Session: s.Spec}}), nil
}

// PlanLanding checks a request, and fills in its defaults. A preview and a landing both start from it.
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
	landing.Strategy, landing.Into = cmp.Or(request.Strategy, api.Squash), cmp.Or(request.Into, s.Worktree.Base)
	if strings.TrimSpace(request.Message) == "" {
		landing.Message, landing.DefaultMessage = s.Title, true
		if s.Bead != "" {
			landing.Message += "\n\nBead: " + s.Bead
		}
	}
	return landing, nil
}

// isBase reports whether landing on a branch completes the session's task. With no base, any branch does.
func (s Session) isBase(branch string) bool {
	return s.Worktree == nil || s.Worktree.Base == "" || s.Worktree.Base == branch
}

func (s Session) isLanding(id string) bool { return s.Landing.UnderWay() && s.Landing.ID == id }

func (s Session) applyLanding(payload api.Payload) (Session, bool) {
	var landing api.Landing
	if s.Landing != nil {
		landing = *s.Landing
	}
	switch e := payload.(type) {
	case api.LandRequested:
		landing = api.Landing{ID: e.ID, State: api.LandQueued, Into: e.Into, Failures: landing.Failures}
	case api.LandStarted:
		landing.State = api.LandChecking
	case api.LandSucceeded:
		landing.State, landing.Commit, landing.Failures, s.Landed = api.Landed, e.Commit, 0, true
		s.LandedOnBase = s.LandedOnBase || s.isBase(e.Into)
	case api.PullRequestOpened:
		landing.State, landing.URL, landing.Failures = api.LandProposed, e.URL, 0
	case api.LandFailed:
		landing.State, landing.Reason, landing.Failures = api.LandRefused, e.Reason, landing.Failures+1
	default:
		return s, false
	}
	s.Landing = &landing
	return s, true
}

func (c Change) landed(e api.LandSucceeded) Change {
	c = c.record(e)
	if !c.next.isBase(e.Into) {
		return c // The bead stays open, and a dispatched session goes on, until the base has the work.
	}
	if c.next.Bead != "" {
		c = c.then(api.Work{Bead: &api.BeadWork{ID: c.next.Bead, CloseAs: fmt.Sprintf("Landed on %s as %.12s", e.Into, e.Commit)}})
	}
	if s := c.next; s.Dispatched && s.Status != api.Ended && !s.Stopping {
		c = c.record(api.StopRequested{}).then(api.Work{Stop: &struct{}{}})
	}
	return c
}

func (c Change) landFailed(e api.LandFailed) Change {
	into, files := c.next.Landing.Into, strings.Join(e.Paths, "\n")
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
		alert.Feedback = "" // A shell would run it.
	}
	return c.record(e).raise(alert).releaseIfAbandoned(api.SessionEnded{Reason: c.next.EndReason})
}
