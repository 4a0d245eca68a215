package hooks

import (
	"context"
	"encoding/json"
	"time"

	"github.com/andon/andon/internal/agent/protocol/tty"
)

const (
	// An open menu or panel takes the cancel key for itself, so it is pressed again, up to cancelAttempts in all.
	cancelAttempts = 3
	cancelPause    = tty.RepeatCancelAfter + 500*time.Millisecond
	// keyPause keeps the keys of a chord from arriving as a paste.
	keyPause = 100 * time.Millisecond
)

// haltReason is shown in the agent's terminal.
const haltReason = "Andon: the work was cancelled. Send or type a message to go on."

// haltOutput is a hook's answer that ends a reply. A prompt that is halted stays in the conversation.
type haltOutput struct {
	Continue bool        `json:"continue"`
	Reason   string      `json:"stopReason"`
	Specific *hookOutput `json:"hookSpecificOutput,omitempty"`
}

// refuseTool answers a PreToolUse hook after a cancel.
func (d *Driver) refuseTool() (json.RawMessage, error) {
	refusal := hookOutput{Event: preToolUse, Permission: deny, Reason: "The user cancelled this work. Stop now."}
	if !d.haltsAtTools {
		return refusal.reply()
	}
	return json.Marshal(haltOutput{Reason: haltReason, Specific: &refusal})
}

// Cancel stops the reply, the sub-agents and a pending wake-up.
func (d *Driver) Cancel(ctx context.Context) error {
	d.mu.Lock()
	alreadyCancelling := d.cancelling
	d.cancelling, d.turn.cancelled, d.addressed = true, true, false
	if d.prompt != nil {
		d.prompt.cancelled = true
	}
	d.mu.Unlock()

	err := d.interrupt(ctx)
	if !alreadyCancelling {
		go d.confirmCancel(context.WithoutCancel(ctx))
	}
	return err
}

func (d *Driver) interrupt(ctx context.Context) error {
	d.mu.Lock()
	hasAgents, hasTimers := d.turn.tasks.has(agentTask), d.turn.open && d.turn.tasks.has(timerTask)
	d.turn.cutShort = d.turn.cutShort || d.turn.open && (hasAgents || !d.turn.replying)
	d.mu.Unlock()

	if hasAgents {
		for _, key := range d.stopAgentsKeys {
			if _, err := d.PressIf(ctx, key, func(tty.View) bool { return true }); err != nil {
				return err
			}
			time.Sleep(keyPause)
		}
	}
	return d.CancelIf(ctx, func() bool {
		return hasTimers || !d.desk.Reports() || !d.desk.IsAtPrompt() || d.desk.Asking() > 0 && !hasAgents
	})
}

// confirmCancel repeats a cancel until the agent has stopped, and warns if it never does.
func (d *Driver) confirmCancel(ctx context.Context) {
	for attempt := 1; ; attempt++ {
		if d.stopsWithin(cancelPause) {
			return
		}
		// A silent agent has stopped replying, and the watch is about to say so.
		if attempt < cancelAttempts && (d.Silence() > time.Second || d.interrupt(ctx) == nil) {
			continue
		}
		d.mu.Lock()
		d.cancelling = false
		d.mu.Unlock()
		d.desk.Warn("the agent has not stopped yet; interrupt it in its terminal, or stop the session")
		return
	}
}

func (d *Driver) stopsWithin(limit time.Duration) bool {
	for deadline := time.Now().Add(limit); time.Now().Before(deadline); time.Sleep(verdictPoll) {
		d.mu.Lock()
		d.update()
		stopped := !d.cancelling
		d.mu.Unlock()
		if stopped {
			return true
		}
	}
	return false
}
