package claude

import (
	"encoding/json"
	"time"

	"github.com/andon/andon/internal/agent/protocol/hooks"
	"github.com/andon/andon/internal/lib/lazyregexp"
)

// timerSlack is how late a timer may fire.
const timerSlack = 2 * time.Minute

// taskEnd matches the prompt that Claude gives itself when a background task ends. It captures the task's id.
var taskEnd = lazyregexp.New(`(?s)^<task-notification>\s*<task-id>([^<]+)</task-id>.*?<status>(completed|failed|killed|stopped)</status>`)

func (d *dialect) ReadHook(e hooks.Event) {
	switch {
	case e.Subagent != "":
	case e.Name == hooks.Stop && e.Tasks != nil:
		d.tracker.Turn.Tasks = d.listedTasks(e)
		d.tracker.Prompts.TimerPrompts = nil
		for _, timer := range e.Timers {
			d.tracker.Prompts.TimerPrompts = append(d.tracker.Prompts.TimerPrompts, timer.Prompt)
		}
	case e.Name == hooks.UserPromptSubmit:
		d.removeEndedTask(e.Prompt)
	case e.Name == hooks.PostToolUse:
		// A reply that fails or is interrupted has no Stop hook to list its sub-agents, so they are added as they start.
		var launched struct{ Status, AgentID string }
		if err := json.Unmarshal(e.Response, &launched); err == nil && launched.Status == "async_launched" && launched.AgentID != "" {
			d.tracker.Turn.AddSubagent(launched.AgentID)
		}
	}
}

// listedTasks returns the tasks and timers that a Stop hook lists. It keeps what is already known about a running command.
func (d *dialect) listedTasks(stop hooks.Event) hooks.Tasks {
	tasks := hooks.Tasks{}
	for _, listed := range stop.Tasks {
		if listed.Status != "running" && listed.Status != "pending" {
			continue
		}
		switch listed.Type { // The other types are Claude's own housekeeping.
		case "subagent", "workflow":
			tasks[listed.ID] = hooks.Task{Kind: hooks.SubagentTask}
		case "monitor", "teammate", "MCP task", "cloud session":
			tasks[listed.ID] = hooks.Task{Kind: hooks.CommandTask}
		case "shell":
			command := d.tracker.Turn.Tasks[listed.ID].Command
			if command == nil {
				command = d.controller.TrackCommand(listed.Command)
			}
			tasks[listed.ID] = hooks.Task{Kind: hooks.CommandTask, Command: command}
		}
	}
	for _, timer := range stop.Timers {
		task := hooks.Task{Kind: hooks.TimerTask}
		if timer.NextAt != 0 {
			task.Until = time.UnixMilli(max(timer.NextAt, time.Now().UnixMilli())).Add(timerSlack)
		}
		tasks[timer.ID] = task
	}
	return tasks
}

// removeEndedTask removes the task that a prompt reports as ended, if it is such a prompt.
func (d *dialect) removeEndedTask(prompt string) {
	if match := taskEnd().FindStringSubmatch(prompt); match != nil {
		delete(d.tracker.Turn.Tasks, match[1])
	}
}
