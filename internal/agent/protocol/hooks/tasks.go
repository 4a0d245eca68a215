package hooks

import (
	"maps"
	"time"

	"github.com/andon/andon/internal/agent/background"
)

// TaskKind is the kind of a background task.
type TaskKind int

// The kinds of background tasks.
const (
	SubagentTask TaskKind = iota // a sub-agent or a workflow
	CommandTask                  // a command whose end makes the agent reply again
	TimerTask                    // a scheduled wake-up
)

// Task is something in the background that will continue a turn.
type Task struct {
	Kind TaskKind
	// Until is when the turn stops waiting for the task. If it is zero, the turn waits for as long as the task lasts.
	Until time.Time
	// Command is set for a shell command. The turn stops waiting for one that turns out to be a server.
	Command *background.Command
}

// Tasks are the background tasks of an agent, by the agent's own ids.
type Tasks map[string]Task

// Has reports whether the turn should wait for a task of this kind.
func (tasks Tasks) Has(kind TaskKind) bool {
	for _, t := range tasks {
		if t.Kind == kind && (t.Until.IsZero() || time.Now().Before(t.Until)) && (t.Command == nil || t.Command.KeepsTurnOpen()) {
			return true
		}
	}
	return false
}

// Drop removes all tasks of this kind.
func (tasks Tasks) Drop(kind TaskKind) {
	maps.DeleteFunc(tasks, func(_ string, t Task) bool { return t.Kind == kind })
}
