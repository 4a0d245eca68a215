package agent

import (
	"context"

	"github.com/andon/andon/api"
)

// maxInterruptions keeps a plugin that restarts every stopped turn from spinning.
// Later turns run, but get no tools.
const maxInterruptions = 3

// afterCancel keeps a structured agent from taking up cancelled work by itself, as when a
// background command ends. It lasts from a cancel to the next message. A terminal agent's
// driver does this itself, since only that knows what a person has typed.
type afterCancel struct {
	active        bool
	unwantedTurn  bool // the current or last turn began meanwhile
	interruptions int
	interrupting  bool // no message may go, or the interruption could hit its turn
}

// refuseOwnTurn interrupts a turn that the agent is starting by itself, if that follows a cancel.
func (d *Controller) refuseOwnTurn() {
	state := &d.afterCancel
	if !state.active || d.inTurn || d.Protocol == api.ProtocolTerminal {
		return
	}
	state.unwantedTurn = true
	if state.interrupting || state.interruptions == maxInterruptions {
		return
	}
	state.interrupting = true
	state.interruptions++
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), instructLimit)
		defer cancel()
		if err := d.driver.Cancel(ctx); err != nil {
			d.Warn("can't stop a turn that the agent began after a cancel: %v", err)
		}
		d.change(func() { state.interrupting = false })
	}()
}

func (d *Controller) inUnwantedTurn() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.afterCancel.unwantedTurn
}
