package acp

import (
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/agent/background"
)

const (
	// wakeTimeout is how long the agent may take to react to the end of a background command.
	wakeTimeout = 5 * time.Second
	// commandCheckInterval is how often a waiting turn checks whether its commands have turned out to be servers.
	commandCheckInterval = 250 * time.Millisecond
)

// backgroundCommands are the commands whose end will wake the agent. The agent reports that it is idle while they run.
type backgroundCommands struct {
	running map[string]*background.Command // by the agent's task id
	wakeBy  time.Time                      // when the agent should have reacted to the last command that ended
	timer   *time.Timer                    // set while the turn waits only for these commands
}

// keepTurnOpen reports whether the turn should keep waiting.
func (b *backgroundCommands) keepTurnOpen() bool {
	for _, command := range b.running {
		if command.KeepsTurnOpen() {
			return true
		}
	}
	return time.Now().Before(b.wakeBy)
}

func (b *backgroundCommands) stopWaiting() {
	if b.timer != nil {
		b.timer.Stop()
		b.timer = nil
		b.wakeBy = time.Time{}
	}
}

// ReportTaskStarted notes that a tool call continues in the background as a task. Only shell commands are tracked.
func (a *Activity) ReportTaskStarted(taskID string, callID sdk.ToolCallId) {
	a.d.mu.Lock()
	defer a.d.mu.Unlock()
	call := a.d.calls.open[callID]
	if call == nil {
		return
	}
	if a.commands.running == nil {
		a.commands.running = map[string]*background.Command{}
	}
	if line := a.d.calls.describe(call).Command; line != "" {
		a.commands.running[taskID] = a.d.controller.TrackCommand(line)
	}
}

// ReportTaskEnded notes that a background task has ended. A turn that was waiting for it gives the agent time to react.
func (a *Activity) ReportTaskEnded(taskID string) {
	a.d.mu.Lock()
	defer a.d.mu.Unlock()
	delete(a.commands.running, taskID)
	if a.isAwaitingCommands() {
		a.commands.wakeBy = time.Now().Add(wakeTimeout)
	}
}

// ReportIdleExceptTasks notes that the agent has stopped working, although its background
// commands may still run. The turn stays open for as long as one of them is expected to end.
func (a *Activity) ReportIdleExceptTasks() {
	d := a.d
	d.mu.Lock()
	defer d.mu.Unlock()
	a.commands.stopWaiting()
	if p := d.turns.current; !a.commands.keepTurnOpen() || p == nil || p.isStopping() || len(p.next) > 0 {
		a.reported = true
		a.setIdle()
		return
	}
	d.controller.Turn.Pause(agent.AwaitingTasks)
	var timer *time.Timer
	timer = time.AfterFunc(commandCheckInterval, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		switch {
		case a.commands.timer != timer: // This wait has ended.
		case a.commands.keepTurnOpen():
			timer.Reset(commandCheckInterval)
		default:
			a.setIdle()
		}
	})
	a.commands.timer = timer
}

// isAwaitingCommands reports whether the turn is open only because of background commands.
func (a *Activity) isAwaitingCommands() bool { return a.commands.timer != nil }

// resumeTurn ends the wait for background commands, and returns the turn to the replying phase.
func (a *Activity) resumeTurn() {
	a.commands.stopWaiting()
	a.d.controller.Turn.StartWithoutSettling()
}

// cancel stops the turn from waiting for background commands.
func (a *Activity) cancel() {
	if a.isAwaitingCommands() { // The commands keep running, and a later turn will wait for them.
		a.resumeTurn()
		a.setIdle()
		return
	}
	clear(a.commands.running) // A command that is interrupted may never report its end.
}
