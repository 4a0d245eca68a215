package agent

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/andon/andon/api"
)

const (
	// retryAfter paces the offers to a driver that says ErrNotNow.
	retryAfter = 250 * time.Millisecond
	// instructLimit bounds a driver's part in an instruction, which holds up the session's tasks.
	instructLimit = 15 * time.Second
)

var errEndedFirst = errors.New(api.NotDeliveredBeforeEnd)

// inbox holds the messages that the agent has not yet got.
type inbox struct {
	waiting  []api.Delivery
	inHand   *api.Delivery      // being handed over
	abandon  context.CancelFunc // ends that
	unsent   bool               // so a turn that starts now is someone else's
	exitID   string             // of a message that tells the agent to exit
	followed int64              // the id of the last instruction
}

// Follow carries out an instruction, unless it has already.
func (d *Controller) Follow(ctx context.Context, instruction api.Instruction) error {
	var repeat bool
	d.change(func() {
		// An instruction without an id is not a task, and is never sent twice.
		repeat = instruction.ID != 0 && instruction.ID <= d.inbox.followed
		d.inbox.followed = max(d.inbox.followed, instruction.ID)
	})
	ctx, cancel := context.WithTimeout(ctx, instructLimit)
	defer cancel()
	switch {
	case instruction.Rewind != nil: // A repeat does no harm, and gets a true answer.
		return d.rewind(ctx, *instruction.Rewind)
	case repeat:
	case instruction.Deliver != nil:
		d.change(func() { d.accept(*instruction.Deliver) })
	case instruction.Cancel:
		return d.cancel(ctx, "cancelled")
	case instruction.Answer != nil:
		d.change(func() { d.answer(*instruction.Answer) })
	case instruction.Configure != nil:
		d.configure(ctx, *instruction.Configure)
	default:
		return errors.New("this session was started by an older andon, which can't do that; stop it and resume it")
	}
	return nil
}

func (d *Controller) accept(message api.Delivery) {
	if d.Prompt != nil && d.Prompt.MessageID == message.MessageID {
		return // It came with the brief.
	}
	d.inbox.waiting = append(d.inbox.waiting, message)
	d.checkBudget()
}

func (d *Controller) cancel(ctx context.Context, why string) error {
	d.change(func() {
		d.afterCancel.active = true
		d.dropWaiting(why)
		if d.inbox.abandon != nil {
			d.inbox.abandon()
		}
	})
	// The agent must hear of the cancel before it takes a withdrawn approval for a denial, and works on.
	err := d.driver.Cancel(ctx)
	d.change(d.withdrawApprovals)
	return err
}

func (d *Controller) configure(ctx context.Context, settings api.Settings) {
	if settings.BudgetUSD > 0 || settings.NoBudget {
		d.change(func() {
			d.BudgetUSD = settings.BudgetUSD
			d.withdrawAlert(api.CauseOverBudget)
			d.checkBudget()
		})
	}
	if settings.Model == "" {
		return
	}
	err := d.await(ctx, func() bool { return d.ready })
	if err == nil {
		err = d.driver.SetModel(ctx, settings.Model)
	}
	if err != nil {
		d.Warn("can't switch to the model %s: %v", settings.Model, err)
	}
}

// Entering says that the message in hand is about to be entered in a terminal
// agent. Until then, a turn that starts is a human's, and shows nothing.
func (d *Controller) Entering() { d.change(func() { d.inbox.unsent = false }) }

// IsEntering reports whether the message in hand has been entered, and is not yet settled.
func (d *Controller) IsEntering() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.inbox.inHand != nil && !d.inbox.unsent
}

// Delivered settles the message in hand, which the agent has taken as a prompt.
func (d *Controller) Delivered() { d.change(func() { d.settle(api.MessageDelivered, "") }) }

// DeliveredAsCommand settles the message in hand, which was a command to the
// agent's own interface and starts no turn.
func (d *Controller) DeliveredAsCommand() { d.change(d.settleAsCommand) }

func (d *Controller) settleAsCommand() {
	if message := d.inbox.inHand; message != nil {
		d.record(api.MessageSettled{ID: message.MessageID, State: api.MessageDelivered, NoTurn: true})
		d.inbox.inHand = nil
	}
}

// ExpectExit says that a message tells the agent to exit. Once it has been
// entered, the end of the run is the sign that it arrived.
func (d *Controller) ExpectExit(messageID string) { d.change(func() { d.inbox.exitID = messageID }) }

// RecordTyped logs a prompt that a human gave the agent in its terminal.
func (d *Controller) RecordTyped(text string) {
	d.Record(api.MessageCreated{ID: newID(), Role: api.RoleUser, Text: shorten(text, api.MaxText), Typed: true})
}

func (d *Controller) deliverAll(ctx context.Context) {
	for {
		var message *api.Delivery
		var attempt context.Context
		err := d.await(ctx, func() bool {
			message = d.takeNext()
			if message != nil {
				attempt, d.inbox.abandon = context.WithCancel(ctx)
			}
			return message != nil
		})
		if err != nil {
			return
		}
		err = d.driver.Deliver(attempt, *message)
		var later bool
		d.change(func() {
			later = errors.Is(err, ErrNotNow) && attempt.Err() == nil
			if err != nil && !errors.Is(err, ErrUncertain) && ctx.Err() != nil {
				err = errEndedFirst
			}
			d.inbox.abandon()
			switch {
			case d.inbox.inHand != message: // A turn has started on it.
			case later:
				d.inbox.waiting, d.inbox.inHand = slices.Insert(d.inbox.waiting, 0, *message), nil
			default:
				d.settleBy(err)
			}
		})
		if later {
			time.Sleep(retryAfter)
		}
	}
}

// takeNext gives the message that the agent can have now. None goes while a
// dialog shows, where its Enter would be an answer.
func (d *Controller) takeNext() *api.Delivery {
	if !d.ready || d.prompting || d.occupied || len(d.asks) > 0 || d.inbox.inHand != nil || d.afterCancel.interrupting {
		return nil
	}
	at := slices.IndexFunc(d.inbox.waiting, func(m api.Delivery) bool {
		_, waitsForTool := d.notes[m.MessageID]
		return !waitsForTool && (m.Steer || d.Plain || d.isAtPrompt())
	})
	if at < 0 {
		return nil
	}
	d.afterCancel = afterCancel{}
	d.inbox.inHand, d.inbox.unsent = new(d.inbox.waiting[at]), d.Protocol == api.ProtocolTerminal && !d.Plain
	d.inbox.waiting = slices.Delete(d.inbox.waiting, at, at+1)
	return d.inbox.inHand
}

func (d *Controller) settleBy(err error) {
	switch {
	case err == nil:
		d.settle(api.MessageDelivered, "")
	case errors.Is(err, ErrUncertain):
		d.settle(api.MessageUncertain, err.Error())
	case errors.Is(err, context.Canceled), errors.Is(err, ErrNotNow):
		d.settle(api.MessageFailed, "cancelled")
	default:
		d.settle(api.MessageFailed, err.Error())
	}
}

func (d *Controller) settle(state api.MessageState, why string) {
	if message := d.inbox.inHand; message != nil {
		d.record(api.MessageSettled{ID: message.MessageID, State: state, Error: d.quote(why)})
		d.inbox.inHand = nil
	}
}

func (d *Controller) dropWaiting(why string) {
	for _, message := range d.inbox.waiting {
		d.record(api.MessageSettled{ID: message.MessageID, State: api.MessageFailed, Error: why})
	}
	d.inbox.waiting = nil
}
