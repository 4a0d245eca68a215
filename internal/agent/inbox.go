package agent

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/andon/andon/api"
)

// redeliveryInterval is the pause before a message is offered again to a driver that returned ErrNotNow.
const redeliveryInterval = 250 * time.Millisecond

var errRunEnded = errors.New(api.NotDeliveredBeforeEnd)

// Inbox is the part of a controller that queues messages and gives them to the driver one at a
// time. It is unrelated to the inbox in which users see their escalations.
//
// Each message is settled exactly once, which means that it gets its final state: delivered, failed or uncertain.
type Inbox struct {
	c *Controller

	waiting []api.Delivery

	current       *api.Delivery      // the message being delivered
	cancelCurrent context.CancelFunc // ends the context of its Deliver call
	// notEntered is true until the driver submits the current message to a terminal agent with the
	// Enter key. A turn that starts before then was not caused by the message.
	notEntered bool
	// exitMessageID is the id of a message that tells the agent to exit.
	exitMessageID string

	steersDuringTools bool
	// heldNotes maps the message id of an approval's note to the agent's id for the approved tool call.
	heldNotes map[string]string
}

func newInbox(c *Controller, steersDuringTools bool) *Inbox {
	in := &Inbox{c: c, steersDuringTools: steersDuringTools, heldNotes: map[string]string{}}
	if c.Prompt != nil {
		in.waiting = []api.Delivery{*c.Prompt}
	}
	return in
}

// MarkEntering notes that the driver is about to enter the current message in a terminal agent.
// From now on, the start of a turn shows that the message arrived.
func (in *Inbox) MarkEntering() { in.c.change(func() { in.notEntered = false }) }

// IsEntering reports whether the current message has been entered and is not settled yet.
func (in *Inbox) IsEntering() bool {
	in.c.mu.Lock()
	defer in.c.mu.Unlock()
	return in.current != nil && !in.notEntered
}

// MarkDelivered settles the current message, which the agent has taken as a prompt.
func (in *Inbox) MarkDelivered() { in.c.change(func() { in.settle(api.MessageDelivered, "") }) }

// MarkDeliveredAsCommand settles the current message, which was a command to the agent's own interface and starts no turn.
func (in *Inbox) MarkDeliveredAsCommand() { in.c.change(in.settleAsCommand) }

// ExpectExit notes that a message tells the agent to exit. If the run ends
// after that message was entered, the message counts as delivered.
func (in *Inbox) ExpectExit(messageID string) { in.c.change(func() { in.exitMessageID = messageID }) }

// RecordTyped journals a prompt that a human typed in the agent's terminal.
func (in *Inbox) RecordTyped(text string) {
	in.c.Record(api.MessageCreated{ID: newID(), Role: api.RoleUser, Text: shorten(text, api.MaxText), Typed: true})
}

func (in *Inbox) add(message api.Delivery) {
	if first := in.c.Prompt; first != nil && first.MessageID == message.MessageID {
		return // It was queued from the config already.
	}
	in.waiting = append(in.waiting, message)
	in.c.Budget.enforce()
}

// deliverAll delivers messages until ctx ends. It takes the lock as it needs to.
func (in *Inbox) deliverAll(ctx context.Context) {
	for {
		var message *api.Delivery
		var attempt context.Context
		err := in.c.await(ctx, func() bool {
			message = in.takeNext()
			if message != nil {
				attempt, in.cancelCurrent = context.WithCancel(ctx)
			}
			return message != nil
		})
		if err != nil {
			return
		}
		err = in.c.driver.Deliver(attempt, *message)
		var tryLater bool
		in.c.change(func() {
			tryLater = errors.Is(err, ErrNotNow) && attempt.Err() == nil
			if err != nil && !errors.Is(err, ErrUncertain) && ctx.Err() != nil {
				err = errRunEnded
			}
			in.cancelCurrent()
			switch {
			case in.current != message: // It was settled during Deliver, for example by the start of a turn.
			case tryLater:
				in.waiting = slices.Insert(in.waiting, 0, *message)
				in.current = nil
			default:
				in.settleByError(err)
			}
		})
		if tryLater {
			time.Sleep(redeliveryInterval)
		}
	}
}

// takeNext makes the first message that the agent can accept the current one. It returns nil if there is none.
func (in *Inbox) takeNext() *api.Delivery {
	c := in.c
	// While a dialog shows, the Enter after a message would answer it.
	showsDialog := c.status.prompting || len(c.Escalations.pending) > 0
	if !c.status.ready || showsDialog || c.Turn.occupied || in.current != nil || c.Turn.afterCancel.interrupting {
		return nil
	}
	index := slices.IndexFunc(in.waiting, func(message api.Delivery) bool {
		_, waitsForTool := in.heldNotes[message.MessageID]
		return !waitsForTool && (message.Steer || c.Plain || c.Turn.isAtPrompt())
	})
	if index < 0 {
		return nil
	}
	c.Turn.afterCancel = afterCancel{}
	in.current = new(in.waiting[index])
	in.notEntered = c.Protocol == api.ProtocolTerminal && !c.Plain
	in.waiting = slices.Delete(in.waiting, index, index+1)
	return in.current
}

// settleByError settles the current message according to the result of Driver.Deliver.
func (in *Inbox) settleByError(err error) {
	switch {
	case err == nil:
		in.settle(api.MessageDelivered, "")
	case errors.Is(err, ErrUncertain):
		in.settle(api.MessageUncertain, err.Error())
	case errors.Is(err, context.Canceled), errors.Is(err, ErrNotNow):
		in.settle(api.MessageFailed, "cancelled")
	default:
		in.settle(api.MessageFailed, err.Error())
	}
}

// settle journals the final state of the current message, if there is one.
func (in *Inbox) settle(state api.MessageState, reason string) {
	if in.current != nil {
		in.c.record(api.MessageSettled{ID: in.current.MessageID, State: state, Error: in.c.cleanError(reason)})
		in.current = nil
	}
}

func (in *Inbox) settleAsCommand() {
	if in.current != nil {
		in.c.record(api.MessageSettled{ID: in.current.MessageID, State: api.MessageDelivered, NoTurn: true})
		in.current = nil
	}
}

func (in *Inbox) failWaiting(reason string) {
	for _, message := range in.waiting {
		in.c.record(api.MessageSettled{ID: message.MessageID, State: api.MessageFailed, Error: reason})
	}
	in.waiting = nil
}

// cancel fails the waiting messages, and asks the driver to give up on the current one.
func (in *Inbox) cancel(reason string) {
	in.failWaiting(reason)
	if in.cancelCurrent != nil {
		in.cancelCurrent()
	}
}

// close settles every message at the end of the run.
func (in *Inbox) close() {
	switch {
	case in.current == nil:
	case in.notEntered:
		in.settle(api.MessageFailed, api.NotDeliveredBeforeEnd)
	case in.current.MessageID == in.exitMessageID:
		in.settleAsCommand()
	default:
		in.settle(api.MessageUncertain, "the session ended while it was being handed over")
	}
	in.failWaiting(api.NotDeliveredBeforeEnd)
}
