package hooks

import (
	"maps"
	"time"

	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/agent/background"
)

type taskKind int

const (
	agentTask   taskKind = iota // a sub-agent or a workflow
	commandTask                 // its end makes the agent reply again
	timerTask                   // a scheduled wake-up
)

// task is something in the background that will continue a turn.
type task struct {
	kind    taskKind
	until   time.Time           // when it stops counting; zero if it counts for as long as it lasts
	command *background.Command // set for a shell command, which may turn out to be a server
}

// tasks are keyed by the agent's own ids.
type tasks map[string]task

func (ts tasks) has(kind taskKind) bool {
	for _, t := range ts {
		if t.kind == kind && (t.until.IsZero() || time.Now().Before(t.until)) && (t.command == nil || t.command.HoldsTurn()) {
			return true
		}
	}
	return false
}

func (ts tasks) drop(kind taskKind) {
	maps.DeleteFunc(ts, func(_ string, t task) bool { return t.kind == kind })
}

// backgroundTask is an entry of the list that Claude gives its Stop hook.
type backgroundTask struct{ ID, Type, Status, Command string }

// scheduledTask is an entry of its list of timers.
type scheduledTask struct {
	ID, Prompt string
	NextAt     int64 `json:"next_fire_at"` // in Unix milliseconds
}

// timerSlack is how late a timer may fire.
const timerSlack = 2 * time.Minute

// listed returns the tasks of a Stop hook's lists. What is known of a command is kept.
func (ts tasks) listed(at *agent.Controller, running []backgroundTask, timers []scheduledTask) tasks {
	now := tasks{}
	for _, b := range running {
		if b.Status != "running" && b.Status != "pending" {
			continue
		}
		switch b.Type { // The other types are Claude's own housekeeping.
		case "subagent", "workflow":
			now[b.ID] = task{kind: agentTask}
		case "monitor", "teammate", "MCP task", "cloud session":
			now[b.ID] = task{kind: commandTask}
		case "shell":
			command := ts[b.ID].command
			if command == nil {
				command = at.FollowCommand(b.Command)
			}
			now[b.ID] = task{kind: commandTask, command: command}
		}
	}
	for _, timer := range timers {
		t := task{kind: timerTask}
		if timer.NextAt != 0 {
			t.until = time.UnixMilli(max(timer.NextAt, time.Now().UnixMilli())).Add(timerSlack)
		}
		now[timer.ID] = t
	}
	return now
}
