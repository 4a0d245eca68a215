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

// pass does once what is due. One step's failure does not hold up the rest.
type pass struct {
	core     *client.Client
	failures map[string]bool
}

func (p pass) failed(doing string, err error) bool {
	if err != nil {
		p.failures[fmt.Sprintf("%s: %v", doing, err)] = true
	}
	return err != nil
}

// run reports whether any dispatch is at work.
func (p pass) run(ctx context.Context) bool {
	plans, err := p.core.Dispatches(ctx)
	p.failed("read its plans", err)
	plans = slices.DeleteFunc(plans, func(plan api.DispatchPlan) bool { return plan.Paused || !plan.Enabled && !hasSessions(plan) })
	for _, plan := range plans {
		if plan.Problem != "" {
			p.failures["read the backlog of "+plan.Repo+": "+plan.Problem] = true
		}
		if plan.Enabled && len(plan.Next) > 0 {
			p.start(ctx, plan)
		}
	}
	if slices.ContainsFunc(plans, hasSessions) {
		p.seeThrough(ctx, plans)
	}
	return len(plans) > 0
}

func hasSessions(plan api.DispatchPlan) bool { return plan.InProgress > 0 || len(plan.Unneeded) > 0 }

func (p pass) start(ctx context.Context, plan api.DispatchPlan) {
	// A bead is planned again only once its session has been removed, so each removal begins a new round of nonces.
	// A reopened bead is told apart by its assignee: the session that last had it.
	removals, err := p.core.ReadEvents(ctx, api.EventQuery{Types: []string{"session.removed"}, Reverse: true, Limit: 1})
	if p.failed("read the log", err) {
		return
	}
	round := ""
	if len(removals.Events) > 0 {
		round = removals.Events[0].ID
	}
	for _, bead := range plan.Next {
		_, err := p.core.CreateSession(once(ctx, "start", plan.Repo, bead.ID, round, bead.Assignee), api.NewSession{
			Repo: plan.Repo, Bead: bead.ID, Dispatched: true, Agent: plan.Agent, Base: plan.Base, Settings: plan.Settings,
		})
		p.failed("start "+bead.ID, err)
	}
}

func (p pass) seeThrough(ctx context.Context, plans []api.DispatchPlan) {
	sessions, err := p.core.Sessions(ctx)
	if p.failed("list the sessions", err) {
		return
	}
	open, err := p.core.Escalations(ctx, api.EscalationOpen)
	if p.failed("list the escalations", err) {
		return
	}
	for _, s := range sessions {
		at := slices.IndexFunc(plans, func(plan api.DispatchPlan) bool { return plan.Repo == s.Repo })
		if at >= 0 && slices.Contains(plans[at].Unneeded, s.ID) {
			p.failed("finish "+s.ID, p.retire(ctx, s))
			continue
		}
		if at < 0 || !isInHand(s) {
			continue
		}
		page, err := p.core.ReadEvents(ctx, api.EventQuery{SessionID: s.ID, Types: turningPoints, Reverse: true})
		if p.failed("read the log of "+s.ID, err) {
			continue
		}
		next := decide(plans[at].Dispatch, s, page.Events, open)
		p.failed(fmt.Sprintf("%s %s", next.action, s.ID), p.take(once(ctx, string(next.action), next.cause), next, plans[at].Dispatch, s))
	}
}

// retire ends a session whose bead was closed with nothing to land, and dismisses its alerts.
func (p pass) retire(ctx context.Context, s api.Session) error {
	if s.Status != api.Ended {
		if !s.Finished {
			return nil // It has gone back to work since the plan was made.
		}
		// Its end starts another pass, which sees the alerts that are left.
		_, err := p.core.Stop(once(ctx, "stop", s.ID, strconv.FormatInt(s.Seq, 10)), s.ID)
		return err
	}
	for _, alert := range s.Waiting {
		if _, err := p.core.Respond(once(ctx, "dismiss", alert.ID), alert.ID, api.Response{Answer: api.Answer{Decision: api.Deny}}); err != nil {
			return err
		}
	}
	return nil
}

func (p pass) take(ctx context.Context, next step, d api.Dispatch, s api.Session) (err error) {
	switch next.action {
	case land:
		// An agent may report that it is done before its turn ends, and then finishes again.
		_, err = p.core.Land(ctx, s.ID, api.NewLanding{Strategy: d.Strategy, Unreviewed: true})
		if api.HasCode(err, api.CodeTurnUnderWay) {
			return nil
		}
	case sendBack:
		_, err = p.core.Respond(ctx, next.cause, api.Response{Answer: api.Answer{Decision: api.Approve}})
	case revive:
		// Only a resume of our own is found again by its nonce. Whoever else made one will say what they want.
		_, err = p.core.Resume(ctx, s.ID)
		if api.HasCode(err, api.CodeSessionLive) {
			return nil
		} else if err == nil {
			_, err = p.core.SendMessage(once(ctx, "go on", next.cause), s.ID, goOn(s))
		}
	case wait:
	}
	return err
}

// goOn names the bead, because not every agent keeps its conversation through a resume.
func goOn(s api.Session) string {
	return fmt.Sprintf("You were interrupted while you worked on the bead %[1]s, which `bd show %[1]s` describes. "+
		"What you had done is still in your worktree. Go on from there, and finish it.", s.Bead)
}

// once gives a change the nonce that these words stand for. A hash fits in a header, whatever they hold.
func once(ctx context.Context, words ...string) context.Context {
	return client.WithNonce(ctx, fmt.Sprintf("dispatch-%x", sha256.Sum256(fmt.Appendf(nil, "%q", words))))
}
