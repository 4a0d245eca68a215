package hooks

import (
	"context"
	"encoding/json"
	"time"

	"github.com/andon/andon/internal/agent/protocol/tty"
)

const (
	// An open menu or panel consumes the cancel key, so it is pressed up to cancelAttempts times, cancelInterval apart.
	cancelAttempts = 3
	cancelInterval = tty.RepeatCancelAfter + 500*time.Millisecond
	// If the agent has printed nothing for stoppedSilence, the cancel key is not pressed again.
	// The agent has then stopped replying, and the typist will soon report that.
	stoppedSilence = time.Second
	// keyInterval keeps a sequence of keys from being taken for a paste.
	keyInterval = 100 * time.Millisecond
)

// haltReason is shown in the agent's terminal.
const haltReason = "Andon: the work was cancelled. Send or type a message to go on."

// refuseTool returns the output of a PreToolUse hook that comes after a cancel.
func (d *driver) refuseTool() (json.RawMessage, error) {
	refusal := hookOutput{Event: PreToolUse, Permission: deny, Reason: "The user cancelled this work. Stop now."}
	if !d.profile.HaltsAtTools {
		return refusal.marshal()
	}
	return json.Marshal(haltOutput{Reason: haltReason, Specific: &refusal})
}

// Cancel stops the reply, the sub-agents and any scheduled wake-up.
func (d *driver) Cancel(ctx context.Context) error {
	t := d.tracker
	t.mu.Lock()
	alreadyCancelling := t.cancelling
	t.cancelling = true
	t.Turn.Cancelled = true
	t.HadInputSinceCancel = false
	if t.Prompts.Pending != nil {
		t.Prompts.Pending.cancelled = true
	}
	t.mu.Unlock()

	err := d.interrupt(ctx)
	if !alreadyCancelling {
		go d.confirmCancel(context.WithoutCancel(ctx))
	}
	return err
}

// interrupt presses the keys that stop whatever the agent is doing.
func (d *driver) interrupt(ctx context.Context) error {
	turn := &d.tracker.Turn
	d.tracker.mu.Lock()
	hasSubagents := turn.Tasks.Has(SubagentTask)
	hasTimers := turn.Open && turn.Tasks.Has(TimerTask)
	turn.CutShort = turn.CutShort || turn.Open && (hasSubagents || !turn.Replying)
	d.tracker.mu.Unlock()

	if hasSubagents {
		for _, key := range d.profile.StopSubagentsKeys {
			if _, err := d.PressIf(ctx, key, func(tty.View) bool { return true }); err != nil {
				return err
			}
			time.Sleep(keyInterval)
		}
	}
	c := d.controller
	return d.CancelIf(ctx, func() bool {
		return hasTimers || !c.ReportsTurns() || !c.IsAtPrompt() || c.Escalations.Pending() > 0 && !hasSubagents
	})
}

// confirmCancel repeats a cancel until the agent has stopped, and warns if it never does.
func (d *driver) confirmCancel(ctx context.Context) {
	for attempt := 1; ; attempt++ {
		if d.stopsWithin(cancelInterval) {
			return
		}
		if attempt == cancelAttempts {
			break
		}
		if d.Silence() > stoppedSilence {
			continue
		}
		if err := d.interrupt(ctx); err != nil {
			break
		}
	}
	d.tracker.mu.Lock()
	d.tracker.cancelling = false
	d.tracker.mu.Unlock()
	d.controller.Warn("the agent has not stopped yet; interrupt it in its terminal, or stop the session")
}

func (d *driver) stopsWithin(timeout time.Duration) bool {
	deadline := time.Now().Add(timeout)
	for time.Now().Before(deadline) {
		d.tracker.mu.Lock()
		d.tracker.update()
		stopped := !d.tracker.cancelling
		d.tracker.mu.Unlock()
		if stopped {
			return true
		}
		time.Sleep(pollInterval)
	}
	return false
}
