package acp

import (
	"time"
)

// In version 1 of ACP, a turn ends with the answer to its prompt. Real agents work on after that:
// a sub-agent runs in the background, or a finished command wakes the model. Claude's adapter and
// our OpenCode plugin say when they are busy. For any other agent, that is judged from its tool calls.

// quietTimeout is how long an agent that does not report its activity must be silent to count as idle.
const quietTimeout = 3 * time.Second

// activity is what an agent is doing, whether or not it has a prompt. The driver's lock guards it.
type activity struct {
	reported bool          // the agent says when it is busy
	idle     chan struct{} // closed when it stops being busy; nil while it is not
	failure  string        // why its latest work failed
	quiet    *time.Timer

	background backgroundCommands
}

// setBusy starts a turn if the agent has none.
func (d *driver) setBusy() {
	if !d.live {
		return
	}
	if d.activity.idle == nil {
		d.activity.idle = make(chan struct{})
	}
	if d.prompt == nil {
		d.desk.StartOwnTurn()
		d.begin(&prompt{unprompted: true})
	}
}

func (d *driver) setIdle() {
	d.activity.background.stopWaiting()
	if d.activity.idle != nil {
		close(d.activity.idle)
		d.activity.idle = nil
	}
}

// reportActivity takes the agent's own word on whether it is busy.
func (d *driver) reportActivity(busy bool) {
	d.activity.reported = true
	if busy {
		d.activity.failure = ""
		d.setBusy()
	} else {
		d.setIdle()
	}
}

// awaitIdle returns when nothing will continue the turn.
func (d *driver) awaitIdle() error {
	d.desk.Flush()
	for {
		d.mu.Lock()
		idle := d.activity.idle
		d.mu.Unlock()
		if idle == nil {
			return nil
		}
		select {
		case <-idle:
		case <-d.conn.Done():
			return errGone
		}
	}
}

// watchForQuiet follows an update that no answer to a prompt will follow.
func (d *driver) watchForQuiet() {
	if d.prompt != nil && !d.prompt.unprompted {
		return
	}
	if d.activity.quiet == nil {
		d.activity.quiet = time.AfterFunc(quietTimeout, d.noticeQuiet)
	}
	d.activity.quiet.Reset(quietTimeout)
}

func (d *driver) noticeQuiet() {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch p := d.prompt; {
	case p == nil:
		d.desk.Flush()
	case !p.unprompted || d.activity.reported:
	case len(d.calls) > 0 && p.stopping.Err() == nil:
		d.watchForQuiet()
	default:
		d.setIdle()
	}
}
