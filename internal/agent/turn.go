package agent

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/andon/andon/api"
)

// startLimit is how long a program may take to get ready before a human is told.
const startLimit = 30 * time.Second

// StartTurn says that the agent has begun to work, which shows that it got the
// message in hand. In a turn it does nothing.
func (d *Controller) StartTurn() { d.change(d.startTurn) }

// StartOwnTurn is StartTurn for work that says nothing about the message in
// hand, such as a turn that the agent began by itself.
func (d *Controller) StartOwnTurn() {
	d.change(func() {
		d.refuseOwnTurn()
		d.openTurn()
		d.checkBudget()
	})
}

func (d *Controller) startTurn() {
	if !d.inTurn && !d.inbox.unsent {
		d.settle(api.MessageDelivered, "")
	}
	d.openTurn()
}

func (d *Controller) openTurn() {
	d.ready, d.reported, d.prompting, d.phase = true, true, false, Replying
	if !d.inTurn {
		d.record(api.TurnStarted{})
		d.inTurn = true
	}
	d.progress()
}

// RefuseTurn says that the agent won't take the message in hand, as when it is not
// logged in. The turn that it would have started fails, so that a human is told.
func (d *Controller) RefuseTurn(why error) {
	d.change(func() {
		d.settleBy(why)
		if !d.inTurn {
			d.startTurn()
			d.endTurn(api.OutcomeFailed, why.Error())
		}
	})
}

// InTurn reports whether the agent is working.
func (d *Controller) InTurn() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.inTurn
}

// EndTurn says that the agent has stopped, and if it failed, why. What the turn
// left open is closed. Outside a turn it does nothing.
func (d *Controller) EndTurn(outcome api.Outcome, failure string) {
	d.change(func() { d.endTurn(outcome, failure) })
}

func (d *Controller) endTurn(outcome api.Outcome, failure string) {
	if !d.inTurn {
		return
	}
	if d.afterCancel.unwantedTurn && outcome == api.OutcomeCompleted {
		outcome = api.OutcomeCancelled
	}
	d.closeTurn()
	d.inTurn, d.prompting = false, false
	d.progress()
	d.record(api.TurnFinished{Outcome: outcome, Error: d.quote(failure), Mark: d.mark})
	d.mark = ""
}

// Mark gives the agent's name for the end of the turn that is about to end.
func (d *Controller) Mark(mark string) { d.change(func() { d.mark = mark }) }

func (d *Controller) rewind(ctx context.Context, mark string) error {
	if rewinder, can := d.driver.(Rewinder); can {
		return rewinder.Rewind(ctx, mark)
	}
	return errors.New("the agent can't take its conversation back")
}

// Interrupted says that a terminal agent went back to its prompt without a word.
// Whatever it was asking is stale.
func (d *Controller) Interrupted() {
	d.change(func() {
		if d.inTurn || d.prompting {
			for id := range d.asks {
				d.closeAsk(api.EscalationClosed{ID: id, State: api.EscalationWithdrawn})
			}
			d.withdrawAlert(api.CauseDialog)
			d.endTurn(api.OutcomeCancelled, "")
			d.ready, d.prompting = true, false
		}
	})
}

func (d *Controller) closeTurn() {
	d.flush()
	d.withdrawApprovals()
	d.cancelTools()
	clear(d.notes)
}

func (d *Controller) cancelTools() {
	for id := range d.tools {
		d.finishTool(id, api.ToolFinished{Outcome: api.OutcomeCancelled})
	}
}

// Report takes a status from the program itself: working, prompting, idle or done.
func (d *Controller) Report(report string) (err error) {
	d.change(func() {
		switch structured := d.Protocol != api.ProtocolTerminal; {
		case structured && report == api.ReportDone:
			d.record(api.WorkFinished{Outcome: api.OutcomeCompleted})
		case report == api.ReportDone:
			d.ready, d.reported, d.prompting = true, true, false
			d.endTurn(api.OutcomeCompleted, "")
			d.record(api.WorkFinished{Outcome: api.OutcomeCompleted})
		case report != string(api.Working) && report != string(api.Prompting) && report != string(api.Idle):
			err = api.Invalid(api.CodeBadReport, "%.40q is not a status to report", report).WithHint("use working, prompting, idle or done")
		case structured: // Its protocol knows better.
		case report == string(api.Working):
			d.startTurn()
		case report == string(api.Prompting):
			d.reported, d.prompting = true, true
			d.alertAs(api.Request{Kind: api.Question, Cause: api.CauseDialog, Title: "Waits for you in its terminal", InTerminal: true})
		default:
			d.ready, d.reported, d.prompting = true, true, false
			d.endTurn(api.OutcomeCompleted, "")
		}
		if err == nil && !d.prompting {
			d.withdrawAlert(api.CauseDialog)
			d.progress()
		}
	})
	return err
}

// Record journals what needs no more than that: a plan, a model or a list of them.
func (d *Controller) Record(events ...api.Payload) { d.change(func() { d.record(events...) }) }

// Retrying says that the model failed, and the agent is trying again. That is no progress.
func (d *Controller) Retrying(attempt int, failure string) {
	d.change(func() {
		d.flush()
		d.record(api.TurnRetrying{Attempt: attempt, Error: d.quote(failure)})
	})
}

// Warn notes something amiss that does not end the turn.
func (d *Controller) Warn(format string, args ...any) {
	d.Record(api.AgentWarned{Text: d.quote(fmt.Sprintf(format, args...))})
}

// Progress is a sign of life that no other call has given.
func (d *Controller) Progress() { d.change(d.progress) }

func (d *Controller) progress() {
	if !d.ready {
		return
	}
	d.withdrawAlert(api.CauseStuck)
	d.withdrawAlert(api.CauseStalled)
	if d.isWorking() {
		d.watchdog.Reset(d.StallAfter)
	} else {
		d.watchdog.Stop()
	}
}

func (d *Controller) noticeSilence() {
	d.change(func() {
		switch {
		case len(d.asks) > 0 || d.prompting:
			d.watchdog.Reset(min(startLimit, d.StallAfter))
		case !d.ready:
			d.alert(api.CauseStuck, "Stuck at start-up", "The agent has not become ready. It may be waiting for a sign-in or for the network.")
		case d.inTurn && d.phase == AwaitingTasks:
			d.alert(api.CauseStalled, "Stalled", fmt.Sprintf("The agent has waited %v for a command or a sub-agent in the background. "+
				"Let it go on or, if that will never end, send the agent a message to stop it.", d.StallAfter))
		case d.isWorking():
			d.alert(api.CauseStalled, "Stalled",
				fmt.Sprintf("The agent has shown no progress for %v. Its model or a tool may be hanging; interrupt it, or let it go on.", d.StallAfter))
		}
	})
}
