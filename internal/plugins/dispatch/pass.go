package dispatch

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
)

// pass is one round of the plugin's work: it reads the core's state once, and does whatever is due. If one step
// fails, the others still run.
type pass struct {
	core     *client.Client
	failures map[string]bool // each completes the sentence "dispatch can't ..."
}

// recordFailure does nothing if err is nil.
func (p pass) recordFailure(operation string, err error) {
	if err != nil {
		p.failures[fmt.Sprintf("%s: %v", operation, err)] = true
	}
}

// run reports whether any repo's dispatch is active.
func (p pass) run(ctx context.Context) bool {
	plans, err := p.core.Dispatches(ctx)
	p.recordFailure("read its plans", err)
	plans = slices.DeleteFunc(plans, isInactive)
	for _, plan := range plans {
		if plan.Problem != "" {
			p.failures["read the backlog of "+plan.Repo+": "+plan.Problem] = true
		}
		if plan.Enabled && len(plan.Next) > 0 {
			p.startSessions(ctx, plan)
		}
	}
	if slices.ContainsFunc(plans, hasSessions) {
		p.advanceSessions(ctx, plans)
	}
	return len(plans) > 0
}

// isInactive reports whether the plugin has nothing to do for a repo. A disabled dispatch stays active while it has
// sessions, because the plugin finishes those.
func isInactive(plan api.DispatchPlan) bool {
	return plan.Paused || (!plan.Enabled && !hasSessions(plan))
}

func hasSessions(plan api.DispatchPlan) bool { return plan.InProgress > 0 || len(plan.Unneeded) > 0 }

// startSessions starts a session for each bead that is next in a plan.
//
// The same bead can need a new session, and so a new idempotency key, in two cases: its session
// was removed, or the bead was reopened. So the key includes the id of the latest removal, and
// the bead's assignee, which is the session that last had it.
func (p pass) startSessions(ctx context.Context, plan api.DispatchPlan) {
	removals, err := p.core.ReadEvents(ctx, api.EventQuery{Types: []string{"session.removed"}, Reverse: true, Limit: 1})
	if err != nil {
		p.recordFailure("read the log", err)
		return
	}
	lastRemoval := ""
	if len(removals.Events) > 0 {
		lastRemoval = removals.Events[0].ID
	}
	for _, bead := range plan.Next {
		_, err := p.core.CreateSession(withIdempotencyKey(ctx, "start", plan.Repo, bead.ID, lastRemoval, bead.Assignee), api.NewSession{
			Repo: plan.Repo, Bead: bead.ID, Dispatched: true, Agent: plan.Agent, Base: plan.Base, Settings: plan.Settings,
		})
		p.recordFailure("start "+bead.ID, err)
	}
}

// advanceSessions takes the next step for each session that belongs to one of the plans.
func (p pass) advanceSessions(ctx context.Context, plans []api.DispatchPlan) {
	sessions, err := p.core.Sessions(ctx)
	if err != nil {
		p.recordFailure("list the sessions", err)
		return
	}
	open, err := p.core.Escalations(ctx, api.EscalationOpen)
	if err != nil {
		p.recordFailure("list the escalations", err)
		return
	}
	for _, s := range sessions {
		i := slices.IndexFunc(plans, func(plan api.DispatchPlan) bool { return plan.Repo == s.Repo })
		switch {
		case i < 0:
			continue
		case slices.Contains(plans[i].Unneeded, s.ID):
			err := p.stopUnneeded(ctx, s)
			p.recordFailure("finish "+s.ID, err)
		case isManaged(s):
			p.advanceSession(ctx, plans[i].Dispatch, s, open)
		}
	}
}

func (p pass) advanceSession(ctx context.Context, settings api.Dispatch, s api.Session, open []api.Escalation) {
	page, err := p.core.ReadEvents(ctx, api.EventQuery{SessionID: s.ID, Types: historyTypes, Reverse: true})
	if err != nil {
		p.recordFailure("read the log of "+s.ID, err)
		return
	}
	next := decide(settings, s, page.Events, open)
	err = p.takeStep(ctx, next, settings, s)
	p.recordFailure(fmt.Sprintf("%s %s", next.action, s.ID), err)
}

// stopUnneeded stops a session whose bead was closed with nothing to land, and dismisses its alerts.
func (p pass) stopUnneeded(ctx context.Context, s api.Session) error {
	if s.Status != api.Ended {
		if !s.Finished {
			return nil // The agent has started to work again since the plan was made.
		}
		// The session.ended event starts another pass, which dismisses the remaining alerts.
		_, err := p.core.Stop(withIdempotencyKey(ctx, "stop", s.ID, strconv.FormatInt(s.Seq, 10)), s.ID)
		return err
	}
	for _, alert := range s.Waiting {
		if _, err := p.core.Respond(withIdempotencyKey(ctx, "dismiss", alert.ID), alert.ID, api.Response{Answer: api.Answer{Decision: api.Deny}}); err != nil {
			return err
		}
	}
	return nil
}

func (p pass) takeStep(ctx context.Context, next step, settings api.Dispatch, s api.Session) error {
	ctx = withIdempotencyKey(ctx, string(next.action), next.cause)
	switch next.action {
	case actionLand:
		_, err := p.core.Land(ctx, s.ID, api.NewLanding{Strategy: settings.Strategy, Unreviewed: true})
		if api.HasCode(err, api.CodeTurnUnderWay) {
			return nil // The agent reported that it was done before its turn ended. The end of the turn counts as a new finish.
		}
		return err
	case actionSendBack:
		// Approving a landing's alert sends the alert's feedback to the agent.
		_, err := p.core.Respond(ctx, next.cause, api.Response{Answer: api.Answer{Decision: api.Approve}})
		return err
	case actionResume:
		_, err := p.core.Resume(ctx, s.ID)
		if api.HasCode(err, api.CodeSessionLive) {
			// A repeat of the plugin's own resume succeeds, because of its key. So someone
			// else resumed the session, and that person will tell the agent what to do.
			return nil
		}
		if err != nil {
			return err
		}
		_, err = p.core.SendMessage(withIdempotencyKey(ctx, "go on", next.cause), s.ID, resumePrompt(s))
		return err
	default:
		return nil
	}
}

// resumePrompt returns the message for a resumed agent. It names the bead, because some agents lose their
// conversation when they are resumed.
func resumePrompt(s api.Session) string {
	return fmt.Sprintf("You were interrupted while you worked on the bead %[1]s, which `bd show %[1]s` describes. "+
		"What you had done is still in your worktree. Go on from there, and finish it.", s.Bead)
}

// withIdempotencyKey sets an idempotency key that is derived from parts. It hashes them, so that any text fits in a header.
func withIdempotencyKey(ctx context.Context, parts ...string) context.Context {
	return client.WithNonce(ctx, fmt.Sprintf("dispatch-%x", sha256.Sum256(fmt.Appendf(nil, "%q", parts))))
}
