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

// cancelPatience is how long Pi gets, after a cancel, to say what became of a message.
const cancelPatience = 10 * time.Second

// handover is a message on its way to the model.
type handover struct {
	id      string
	queued  bool // Pi holds it for its turn's next step, and a cancel can still take it back
	handled bool // an extension took it, and may yet start a run for it
	sawRun  bool // a run has started since it was sent
	settled chan error
}

var errSwallowed = errors.New("an extension of Pi's took the message, and the model never got it")

// Deliver returns once the message is in the conversation.
func (p *driver) Deliver(ctx context.Context, message api.Delivery) error {
	h := &handover{id: message.MessageID, settled: make(chan error, 1)}
	var current model
	p.locked(func() { current, p.handover = p.model, h })
	defer p.locked(func() { p.handover = nil })
	if err := p.checkBudget(current); err != nil {
		p.desk.RefuseTurn(err)
		return err
	}
	// Pi itself picks between starting a turn and joining one, so a turn that is just ending loses nothing.
	prompt := command{Type: "prompt", ID: h.id, Message: message.Text, StreamingBehavior: "followUp"}
	if message.Steer {
		prompt.StreamingBehavior = "steer"
	}
	if strings.HasPrefix(prompt.Message, "/") {
		prompt.Message = " " + prompt.Message // or Pi would take it for a command
	}
	if err := p.rpc.send(ctx, prompt); err != nil {
		return err
	}
	return p.awaitHandover(ctx, h)
}

func (p *driver) awaitHandover(ctx context.Context, h *handover) error {
	patient, giveUp := context.WithCancel(context.Background())
	defer giveUp()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(cancelPatience, giveUp) })()
	select {
	case err := <-h.settled:
		if err == nil && ctx.Err() != nil {
			_ = p.Cancel(patient) // The first may have come before the turn. If this one fails, the turn shows.
		}
		return err
	case <-p.rpc.gone:
		return fmt.Errorf("%w: %w", errGone, agent.ErrUncertain)
	case <-patient.Done():
		return fmt.Errorf("cancelled: %w", agent.ErrUncertain)
	}
}

// followHandover reads from Pi's responses what became of the message.
func (p *driver) followHandover(response record) {
	data, _ := decode[struct {
		Disposition        string
		Steering, FollowUp []string
	}](response.Data) // A failure has none.
	if response.Command == "clear_queue" && len(data.Steering)+len(data.FollowUp) > 0 {
		p.settleQueued(agent.ErrNotNow)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	h := p.handover
	switch {
	case h == nil || h.id != response.ID:
	case !response.Success && p.compacting: // It began as the message was on its way.
		p.settle(agent.ErrNotNow)
	case !response.Success:
		refusal := errors.New(response.Error)
		p.desk.RefuseTurn(refusal)
		p.settle(refusal)
	case data.Disposition == "queued":
		h.queued = true
	case data.Disposition != "handled":
		p.idleCheck++
		p.desk.StartTurn()
		p.settle(nil)
	case h.sawRun: // The extension that took it has started a run.
		p.settle(nil)
	case p.desk.InTurn():
		p.settle(fmt.Errorf("an extension of Pi's took the message during a turn: %w", agent.ErrUncertain))
	default:
		h.handled = true
		p.checkIdle(0)
	}
}

// settle ends the handover. The caller holds the lock.
func (p *driver) settle(err error) {
	p.handover.settled <- err
	p.handover = nil
}

func (p *driver) settleQueued(err error) {
	p.locked(func() {
		if h := p.handover; h != nil && h.queued {
			p.settle(err)
		}
	})
}

func (p *driver) Cancel(ctx context.Context) error { return p.stop(ctx, context.Canceled) }

func (p *driver) stop(ctx context.Context, why error) error {
	var closeDialogs context.CancelFunc
	p.locked(func() {
		if p.desk.InTurn() {
			p.stopping = cmp.Or(p.stopping, why)
		}
		closeDialogs = p.closeDialogs
		p.dialogs, p.closeDialogs = context.WithCancel(context.Background())
	})
	defer closeDialogs() // An abort waits for them.
	// An abort alone would leave the queue for the next turn.
	return errors.Join(p.rpc.send(ctx, command{Type: "clear_queue"}), p.rpc.send(ctx, command{Type: "abort"}))
}
