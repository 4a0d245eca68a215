package report

import (
	"slices"
	"sync"

	"github.com/andon/andon/api"
)

// Leases are the tasks that this worker process has taken from the core, and has not yet reported as done.
// The Reporter releases a lease when it has reported the end of the task.
type Leases struct {
	mu   sync.Mutex
	held []api.TaskRef
}

// List returns the leases that are held.
func (l *Leases) List() []api.TaskRef {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.held)
}

// Hold adds the lease of a task that the worker has just taken.
func (l *Leases) Hold(task api.TaskRef) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.held = append(l.held, task)
}

func (l *Leases) release(task api.TaskRef) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.held = slices.DeleteFunc(l.held, func(held api.TaskRef) bool { return held == task })
}
