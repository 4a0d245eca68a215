package acp

import "time"

// quietTimeout is how long an agent that does not report its activity must be silent to count as idle.
const quietTimeout = 3 * time.Second

// Activity tracks whether the agent is working, with or without a prompt.
//
// In version 1 of ACP, a turn ends with the response to its prompt. Real agents keep working after
// that: a sub-agent runs in the background, or a finished command wakes the model. An agent's
// quirks can report when it is busy. For any other agent, that is inferred from its tool calls.
type Activity struct {
	d *Driver

	reported   bool          // the agent's quirks report when it is busy
	becameIdle chan struct{} // closed when the agent stops being busy; nil while it is idle
	failure    string        // why its latest work failed
	quietTimer *time.Timer

	commands backgroundCommands
}

// ReportBusy notes that the agent is working. It starts a turn if there is none.
func (a *Activity) ReportBusy() {
	a.d.mu.Lock()
	defer a.d.mu.Unlock()
	if a.isAwaitingCommands() {
		a.resumeTurn()
	}
	a.reported = true
	a.failure = ""
	a.setBusy()
}

// ReportIdle notes that the agent has stopped working. failure is empty if the work succeeded.
func (a *Activity) ReportIdle(failure string) {
	a.d.mu.Lock()
	defer a.d.mu.Unlock()
	a.reported = true
	a.setIdle()
	a.failure = failure
}

// ReportResult notes why the agent's latest work failed, or with an empty failure, that it succeeded.
func (a *Activity) ReportResult(failure string) {
	a.d.mu.Lock()
	defer a.d.mu.Unlock()
	a.failure = failure
}

func (a *Activity) isBusy() bool { return a.becameIdle != nil }

// setBusy marks the agent as busy, and starts a turn if there is none. It ignores a replay of the history.
func (a *Activity) setBusy() {
	turns := a.d.turns
	if !turns.started {
		return
	}
	if !a.isBusy() {
		a.becameIdle = make(chan struct{})
	}
	if turns.current == nil {
		a.d.controller.Turn.StartWithoutSettling()
		turns.begin(&prompt{unprompted: true})
	}
}

func (a *Activity) setIdle() {
	a.commands.stopWaiting()
	if a.isBusy() {
		close(a.becameIdle)
		a.becameIdle = nil
	}
}

// awaitIdle waits until the agent is no longer busy.
func (a *Activity) awaitIdle() error {
	a.d.controller.Output.Flush()
	for {
		a.d.mu.Lock()
		becameIdle := a.becameIdle
		a.d.mu.Unlock()
		if becameIdle == nil {
			return nil
		}
		select {
		case <-becameIdle:
		case <-a.d.conn.Done():
			return errExited
		}
	}
}

// toolStarted starts a turn for a tool call outside any turn, unless the agent reports its activity.
func (a *Activity) toolStarted() {
	if a.d.turns.current == nil && !a.reported {
		a.setBusy()
		a.restartQuietTimer()
	}
}

// restartQuietTimer is called for each update. If no prompt is waiting for its response, only silence can show that the work has ended.
func (a *Activity) restartQuietTimer() {
	if p := a.d.turns.current; p != nil && !p.unprompted {
		return
	}
	if a.quietTimer == nil {
		a.quietTimer = time.AfterFunc(quietTimeout, a.handleQuiet)
	}
	a.quietTimer.Reset(quietTimeout)
}

// handleQuiet takes the lock when the quiet timer expires.
func (a *Activity) handleQuiet() {
	a.d.mu.Lock()
	defer a.d.mu.Unlock()
	switch p := a.d.turns.current; {
	case p == nil:
		a.d.controller.Output.Flush()
	case !p.unprompted || a.reported:
	case len(a.d.calls.open) > 0 && !p.isStopping():
		a.restartQuietTimer()
	default:
		a.setIdle()
	}
}
