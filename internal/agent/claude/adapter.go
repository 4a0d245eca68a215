package acp

import (
	"cmp"
	"encoding/json"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/agent/background"
)

// claudeMessageMethod carries the messages of Claude Code's own that claudeOptions asks for.
const claudeMessageMethod = "_claude/sdkMessage"

const (
	// wakeTimeout is how long Claude may take to react to the end of a background command.
	wakeTimeout = 5 * time.Second
	// commandPoll paces the checks of whether a command has turned out to be a server.
	commandPoll = 250 * time.Millisecond
)

type claudeMessage struct {
	Type, Subtype, State, Result string

	IsError bool           `json:"is_error"`
	TaskID  string         `json:"task_id"`
	CallID  sdk.ToolCallId `json:"tool_use_id"`
}

// backgroundCommands are commands whose end will wake Claude. It says that it is idle while they run.
type backgroundCommands struct {
	running map[string]*background.Command // by task id
	wakeBy  time.Time                      // when Claude should have reacted to the last one that ended
	timer   *time.Timer                    // set while the turn waits for nothing else
}

func (b *backgroundCommands) holdTurn() bool {
	for _, command := range b.running {
		if command.HoldsTurn() {
			return true
		}
	}
	return time.Now().Before(b.wakeBy)
}

func (b *backgroundCommands) stopWaiting() {
	if b.timer != nil {
		b.timer.Stop()
		b.timer, b.wakeBy = nil, time.Time{}
	}
}

func (d *driver) followClaude(params json.RawMessage) error {
	var notification struct{ Message claudeMessage }
	if err := json.Unmarshal(params, &notification); err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	commands := &d.activity.background
	switch message := notification.Message; {
	case message.Subtype == "session_state_changed" && message.State == "idle":
		d.awaitBackgroundCommands()
	case message.Subtype == "session_state_changed":
		d.endBackgroundWait()
		d.reportActivity(true)
	case message.Subtype == "task_started":
		d.noteBackgroundCommand(message)
	case message.Subtype == "task_notification":
		delete(commands.running, message.TaskID)
		if commands.timer != nil {
			commands.wakeBy = time.Now().Add(wakeTimeout)
		}
	case message.Type == "result" && message.IsError:
		d.activity.failure = cmp.Or(message.Result, message.Subtype)
	case message.Type == "result":
		d.activity.failure = ""
	}
	return nil
}

func (d *driver) noteBackgroundCommand(message claudeMessage) {
	c := d.calls[message.CallID]
	if c == nil {
		return
	}
	commands := &d.activity.background
	if commands.running == nil {
		commands.running = map[string]*background.Command{}
	}
	if line := d.describe(c).Command; line != "" {
		commands.running[message.TaskID] = d.desk.FollowCommand(line)
	}
}

// awaitBackgroundCommands keeps the turn open for as long as one of them is worth waiting for.
func (d *driver) awaitBackgroundCommands() {
	commands := &d.activity.background
	commands.stopWaiting()
	if !commands.holdTurn() || d.prompt == nil || d.prompt.stopping.Err() != nil || len(d.prompt.next) > 0 {
		d.reportActivity(false)
		return
	}
	d.desk.Pause(agent.AwaitingTasks)
	var timer *time.Timer
	timer = time.AfterFunc(commandPoll, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		switch {
		case commands.timer != timer:
		case commands.holdTurn():
			timer.Reset(commandPoll)
		default:
			d.setIdle()
		}
	})
	commands.timer = timer
}

// endBackgroundWait reports whether the turn was waiting only for background commands. If so, it is at work again.
func (d *driver) endBackgroundWait() bool {
	if d.activity.background.timer == nil {
		return false
	}
	d.activity.background.stopWaiting()
	d.desk.StartOwnTurn()
	return true
}
