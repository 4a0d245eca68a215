package agent

import (
	"context"

	"github.com/andon/andon/api"
)

// After that many interruptions, further turns are left to run, but their tool calls are denied.
const maxInterruptions = 3

// afterCancel is the state that keeps a structured agent from resuming cancelled work by itself, as
// it would when a background command ends. It lasts from a cancel until the next message.
// The driver of a terminal agent does this job itself, because only it knows what a person has typed.
type afterCancel struct {
	active        bool
	unwantedTurn  bool // the current or last turn began after the cancel
	interruptions int
	interrupting  bool // messages wait meanwhile, because the interruption could stop a turn that a message starts
}

// interruptIfUnwanted interrupts a turn that the agent is starting by itself after a cancel.
func (t *Turn) interruptIfUnwanted() {
	state := &t.afterCancel
	if !state.active || t.open || t.c.Protocol == api.ProtocolTerminal {
		return
	}
	state.unwantedTurn = true
	if state.interrupting || state.interruptions == maxInterruptions {
		return
	}
	state.interrupting = true
	state.interruptions++
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), instructionTimeout)
		defer cancel()
		if err := t.c.driver.Cancel(ctx); err != nil {
			t.c.Warn("can't stop a turn that the agent began after a cancel: %v", err)
		}
		t.c.change(func() { state.interrupting = false })
	}()
}

// isUnwanted takes the lock and reports whether the agent began this turn by itself after a cancel.
func (t *Turn) isUnwanted() bool {
	t.c.mu.Lock()
	defer t.c.mu.Unlock()
	return t.afterCancel.unwantedTurn
}
