package agent

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/andon/andon/api"
)

// This file has the two entry points of a controller: Execute for the worker, and Call for the
// session's own program. The methods in this file are called without the lock.

// instructionTimeout limits how long a driver may take to carry out an instruction,
// because the worker's other tasks for the session wait meanwhile.
const instructionTimeout = 15 * time.Second

// Execute carries out an instruction from the worker: a message, a cancel, an answer, new settings or a
// rewind. An instruction that it has already received is ignored, unless it is a rewind.
func (c *Controller) Execute(ctx context.Context, instruction api.Instruction) error {
	var isRepeat bool
	c.change(func() {
		// An instruction without an id does not come from one of the core's stored tasks, so it is never sent twice.
		isRepeat = instruction.ID != 0 && instruction.ID <= c.lastInstruction
		c.lastInstruction = max(c.lastInstruction, instruction.ID)
	})
	ctx, cancel := context.WithTimeout(ctx, instructionTimeout)
	defer cancel()
	switch {
	case instruction.Rewind != nil: // Repeating a rewind is harmless, and tells the worker whether the rewind succeeds.
		return c.rewind(ctx, *instruction.Rewind)
	case isRepeat:
	case instruction.Deliver != nil:
		c.change(func() { c.Inbox.add(*instruction.Deliver) })
	case instruction.Cancel:
		return c.cancel(ctx, "cancelled")
	case instruction.Answer != nil:
		c.change(func() { c.Escalations.answer(*instruction.Answer) })
	case instruction.Configure != nil:
		c.configure(ctx, *instruction.Configure)
	default:
		return errors.New("this session was started by an older andon, which can't do that; stop it and resume it")
	}
	return nil
}

func (c *Controller) rewind(ctx context.Context, historyMark string) error {
	if rewinder, ok := c.driver.(Rewinder); ok {
		return rewinder.Rewind(ctx, historyMark)
	}
	return errors.New("the agent can't take its conversation back")
}

// cancel asks the agent to end its turn, and fails the waiting messages with the given reason.
func (c *Controller) cancel(ctx context.Context, reason string) error {
	c.change(func() {
		c.Turn.afterCancel.active = true
		c.Inbox.cancel(reason)
	})
	// The agent must get the cancel first. Otherwise it would take a withdrawn approval for a denial, and keep working.
	err := c.driver.Cancel(ctx)
	c.change(c.Escalations.withdrawApprovals)
	return err
}

func (c *Controller) configure(ctx context.Context, settings api.Settings) {
	if settings.BudgetUSD > 0 || settings.NoBudget {
		c.change(func() { c.Budget.setLimit(settings.BudgetUSD) })
	}
	if settings.Model == "" {
		return
	}
	err := c.await(ctx, func() bool { return c.status.ready })
	if err == nil {
		err = c.driver.SetModel(ctx, settings.Model)
	}
	if err != nil {
		c.Warn("can't switch to the model %s: %v", settings.Model, err)
	}
}

// Call answers a request from the session's own program: a status report, a hook or a
// question. In the names of the API's types, "desk" means the controller.
func (c *Controller) Call(ctx context.Context, call api.DeskCall) (reply api.DeskReply) {
	var err error
	switch {
	case call.Report != "":
		err = c.report(call.Report)
	case call.Hook != nil:
		reply.Hook, err = c.driver.Hook(ctx, call.Hook)
	case strings.TrimSpace(call.Ask) == "":
		err = api.Invalid(api.CodeEmptyQuestion, "the question is empty")
	case len(call.Ask)+len(strings.Join(call.Options, "")) > api.MaxText:
		err = api.TooLarge("the question is longer than the limit of %d bytes", api.MaxText)
	default:
		reply.Answer, err = c.Escalations.Ask(ctx, api.Request{Kind: api.Question, Title: call.Ask, Detail: call.Ask, Options: call.Options})
	}
	if err != nil {
		reply.Problem = api.AsProblem(err)
	}
	return reply
}

// report applies a status that the program has reported: working, prompting, idle or done.
func (c *Controller) report(report string) (err error) {
	structured := c.Protocol != api.ProtocolTerminal
	c.change(func() {
		switch {
		case structured && report == api.ReportDone:
			c.record(api.WorkFinished{Outcome: api.OutcomeCompleted})
		case report == api.ReportDone:
			c.status.markActive()
			c.Turn.end(api.OutcomeCompleted, "")
			c.record(api.WorkFinished{Outcome: api.OutcomeCompleted})
		case report != string(api.Working) && report != string(api.Prompting) && report != string(api.Idle):
			err = api.Invalid(api.CodeBadReport, "%.40q is not a status to report", report).WithHint("use working, prompting, idle or done")
			return
		case structured: // The agent's protocol is a more reliable source of its status.
		case report == string(api.Working):
			c.Turn.start()
		case report == string(api.Prompting):
			c.status.reported = true
			c.status.prompting = true
			c.Escalations.openAlert(api.Request{Kind: api.Question, Cause: api.CauseDialog, Title: "Waits for you in its terminal", InTerminal: true})
		default:
			c.status.markActive()
			c.Turn.end(api.OutcomeCompleted, "")
		}
		if !c.status.prompting {
			c.Escalations.withdrawAlert(api.CauseDialog)
			c.watchdog.progress()
		}
	})
	return err
}
