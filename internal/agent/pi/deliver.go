package pi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
)

// cancelTimeout is how long Pi gets, after a cancel, to show whether it took the message being delivered.
const cancelTimeout = 10 * time.Second

// delivery is a message that has been sent to Pi, and has not reached the model yet.
type delivery struct {
	id      string
	queued  bool // Pi holds it for the next step of its turn, and a cancel can still remove it
	handled bool // an extension took it, and may still start a run for it
	sawRun  bool // a run has started since it was sent
	result  chan error
}

var errTakenByExtension = errors.New("an extension of Pi's took the message, and the model never got it")

// Deliver returns once the message is in the conversation.
func (d *driver) Deliver(ctx context.Context, message api.Delivery) error {
	sending := &delivery{id: message.MessageID, result: make(chan error, 1)}
	d.locked(func() { d.delivery = sending })
	defer d.locked(func() { d.delivery = nil })
	if err := d.models.checkPrices(d.models.current()); err != nil {
		d.controller.Turn.Refuse(err)
		return err
	}
	// Pi decides whether the message starts a turn or joins one, so nothing is lost if a turn is just ending.
	prompt := command{Type: "prompt", ID: sending.id, Message: message.Text, StreamingBehavior: "followUp"}
	if message.Steer {
		prompt.StreamingBehavior = "steer"
	}
	if strings.HasPrefix(prompt.Message, "/") {
		prompt.Message = " " + prompt.Message // Otherwise Pi would take it for a command.
	}
	if err := d.rpc.send(ctx, prompt); err != nil {
		return err
	}
	return d.awaitDelivery(ctx, sending)
}

// awaitDelivery waits for the result of a delivery. After ctx ends, it waits for up to cancelTimeout more.
func (d *driver) awaitDelivery(ctx context.Context, sending *delivery) error {
	extended, giveUp := context.WithCancel(context.Background())
	defer giveUp()
	stopWatching := context.AfterFunc(ctx, func() { time.AfterFunc(cancelTimeout, giveUp) })
	defer stopWatching()
	select {
	case err := <-sending.result:
		if err == nil && ctx.Err() != nil {
			// The user's cancel may have reached Pi before the turn began. If this second cancel fails, the user sees the turn continue.
			_ = d.Cancel(extended)
		}
		return err
	case <-d.rpc.exited:
		return fmt.Errorf("%w: %w", errExited, agent.ErrUncertain)
	case <-extended.Done():
		return fmt.Errorf("cancelled: %w", agent.ErrUncertain)
	}
}

// updateDelivery applies a response from Pi to the message being delivered.
func (d *driver) updateDelivery(response record) {
	data, _ := decode[struct {
		Disposition        string
		Steering, FollowUp []string
	}](response.Data) // A failed command has no data.
	if response.Command == "clear_queue" && len(data.Steering)+len(data.FollowUp) > 0 {
		d.settleIfQueued(agent.ErrNotNow)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	sending := d.delivery
	switch {
	case sending == nil || sending.id != response.ID:
	case !response.Success && d.compacting: // The compaction began while the message was on its way.
		d.settle(agent.ErrNotNow)
	case !response.Success:
		refusal := errors.New(response.Error)
		d.controller.Turn.Refuse(refusal)
		d.settle(refusal)
	case data.Disposition == "queued":
		sending.queued = true
	case data.Disposition != "handled":
		d.idleCheck++
		d.controller.Turn.Start()
		d.settle(nil)
	case sending.sawRun: // The extension that took the message has started a run.
		d.settle(nil)
	case d.controller.InTurn():
		d.settle(fmt.Errorf("an extension of Pi's took the message during a turn: %w", agent.ErrUncertain))
	default:
		sending.handled = true
		d.checkIdleAfter(0)
	}
}

// settle ends the current delivery with a result. The caller holds the lock.
func (d *driver) settle(err error) {
	d.delivery.result <- err
	d.delivery = nil
}

func (d *driver) settleIfQueued(err error) {
	d.locked(func() {
		if d.delivery != nil && d.delivery.queued {
			d.settle(err)
		}
	})
}

func (d *driver) Cancel(ctx context.Context) error { return d.stop(ctx, context.Canceled) }

// stop tells Pi to end its turn. With any reason but context.Canceled, the turn fails.
func (d *driver) stop(ctx context.Context, reason error) error {
	var closeDialogs context.CancelFunc
	d.locked(func() {
		if d.controller.InTurn() {
			d.stopReason = cmp.Or(d.stopReason, reason)
		}
		closeDialogs = d.closeDialogs
		d.dialogsCtx, d.closeDialogs = context.WithCancel(context.Background())
	})
	defer closeDialogs() // Pi's abort waits for the open dialogs.
	// An abort alone would leave the queued messages for the next turn.
	return errors.Join(d.rpc.send(ctx, command{Type: "clear_queue"}), d.rpc.send(ctx, command{Type: "abort"}))
}
