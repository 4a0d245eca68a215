package acp

import (
	"cmp"
	"encoding/json"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/andon/andon/internal/worker/agent/desk"
)

// claudeMessageMethod carries the messages of Claude Code's own that claudeOptions asks for.
const claudeMessageMethod = "_claude/sdkMessage"

// wakeTimeout is how long Claude may take to react to the end of a background command.
const wakeTimeout = 5 * time.Second

type claudeMessage struct {
	Type, Subtype, State, Result string

	IsError bool           `json:"is_error"`
	TaskID  string         `json:"task_id"`
	CallID  sdk.ToolCallId `json:"tool_use_id"`
}

// backgroundCommands are commands whose end will wake Claude. It says that it is idle while they run.
type backgroundCommands struct {
	deadlines map[string]time.Time // by task id, when the turn stops waiting for each
	timer     *time.Timer          // set while the turn waits for nothing else
}

func (b *backgroundCommands) stopWaiting() {
	if b.timer != nil {
		b.timer.Stop()
		b.timer = nil
	}
}

func (d *driver) followClaude(params json.RawMessage) error {
	var notification struct{ Message claudeMessage }
	if err := json.Unmarshal(params, &notification); err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	background := &d.activity.background
	switch message := notification.Message; {
	case message.Subtype == "session_state_changed" && message.State == "idle":
		d.awaitBackgroundCommands()
	case message.Subtype == "session_state_changed":
		d.endBackgroundWait()
		d.reportActivity(true)
	case message.Subtype == "task_started":
		d.noteBackgroundCommand(message)
	case message.Subtype == "task_notification" && background.timer != nil:
		background.deadlines[message.TaskID] = time.Now().Add(wakeTimeout)
		d.awaitBackgroundCommands()
		delete(background.deadlines, message.TaskID)
	case message.Subtype == "task_notification":
		delete(background.deadlines, message.TaskID)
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
	background := &d.activity.background
	if background.deadlines == nil {
		background.deadlines = map[string]time.Time{}
	}
	if command := d.describe(c).Command; command != "" {
		background.deadlines[message.TaskID] = time.Now().Add(desk.BackgroundCommandTimeout(command))
	}
}

// awaitBackgroundCommands keeps the turn open for as long as one of them is worth waiting for.
func (d *driver) awaitBackgroundCommands() {
	background := &d.activity.background
	background.stopWaiting()
	var wait time.Duration
	for _, deadline := range background.deadlines {
		wait = max(wait, time.Until(deadline))
	}
	if wait == 0 || d.prompt == nil || d.prompt.stopping.Err() != nil || len(d.prompt.next) > 0 {
		d.reportActivity(false)
		return
	}
	d.desk.Pause(desk.AwaitingTasks)
	var timer *time.Timer
	timer = time.AfterFunc(wait, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		if background.timer == timer {
			d.setIdle()
		}
	})
	background.timer = timer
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
