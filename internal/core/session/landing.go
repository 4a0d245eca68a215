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
	switch {
	case s.Worktree == nil:
		return Change{}, api.Conflict("no_worktree", "the session has no worktree of its own to land from")
	case s.Landing.UnderWay():
		return Change{}, api.Conflict("already_landing", "the session is landing already")
	case s.Rewinding:
		return Change{}, errRewinding
	case s.InTurn || s.Status == api.Queued || s.Status == api.Starting:
		return Change{}, api.Conflict("turn_under_way", "the agent is at work").WithHint("wait for its turn to end, or cancel that")
	case request.Into == "" && s.Worktree.Base == "":
		return Change{}, api.Invalid("no_base", "the session started from no branch").WithHint("name the branch to land into")
	case hasNUL(request.Into, request.Message, request.Tree):
		return Change{}, api.Invalid("bad_text", "the branch, message and tree can't hold a NUL character")
	}
	request.Strategy, request.Into = cmp.Or(request.Strategy, api.Squash), cmp.Or(request.Into, s.Worktree.Base)
	if strings.TrimSpace(request.Message) == "" {
		if request.Message = s.Title; s.Bead != "" {
			request.Message += "\n\nBead: " + s.Bead
		}
	}
	landing := api.LandRequested{ID: landingID, NewLanding: request}
	return s.Record().withdraw(causedBy(api.CauseLanding)).record(landing).
		then(api.Work{Take: &landing}).
		then(api.Work{Land: &api.LandWork{LandRequested: landing, Session: s.Spec}}), nil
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
	if c = c.record(e); c.next.Bead != "" {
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
		alert.Feedback = fmt.Sprintf("Your work could not land, because it conflicts with the branch %[1]s. Commit your work, "+
			"merge %[1]s into your branch, resolve the conflicts so that both sides' intent is kept, and commit the merge.\n\n%s", into, alert.Detail)
	case api.LandCheck:
		alert.Title = "The check failed"
		alert.Feedback = fmt.Sprintf("Your work could not land, because the repo's check failed on it once merged with the branch %[1]s. "+
			"Mend the cause. If it passes in your worktree, merge %[1]s into your branch first. The check printed:\n\n%s", into, alert.Detail)
	case api.LandEmpty:
		alert.Title = "Nothing to land"
	case api.LandDirtyBase, api.LandChanged, api.LandError:
	}
	if c.next.IsPlain() {
		alert.Feedback = "" // A shell would run it.
	}
	return c.record(e).raise(alert).releaseIfAbandoned(api.SessionEnded{Reason: c.next.EndReason})
}

// tell gives the agent a message of our own wording, and wakes it if it has ended.
func (c Change) tell(messageID, text string) (Change, error) {
	if c.next.IsPlain() {
		return Change{}, api.Conflict("no_agent", "the session runs a shell or a plain command, which would run the text")
	}
	if c.next.Status == api.Ended {
		resumed, err := c.next.Resume()
		if err != nil {
			return Change{}, err
		}
		c = c.and(resumed)
	}
	sent, err := c.next.Send(messageID, api.NewMessage{Text: strings.ReplaceAll(text, "\x1b", "")})
	return c.and(sent), err
}
