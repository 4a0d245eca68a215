package worker

import (
	"slices"
	"sync"

	"github.com/andon/andon/api"
)

// dueJobs are those whose tasks we have taken, and which their sessions don't list yet.
// After a restart such a job is running already, and a stop that overtook it would miss it.
type dueJobs struct {
	mu   sync.Mutex
	jobs []dueJob
}

type dueJob struct {
	taskID    int64
	sessionID string
	arrived   chan struct{}
}

// expect must see the tasks in the order in which the core gives them out.
func (d *dueJobs) expect(task api.Task) {
	if task.Job == nil {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.jobs = append(d.jobs, dueJob{taskID: task.ID, sessionID: task.SessionID, arrived: make(chan struct{})})
}

// arrive says that a task's job is listed, or never will be. It can be repeated.
func (d *dueJobs) arrive(task api.Task) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if at := slices.IndexFunc(d.jobs, func(due dueJob) bool { return due.taskID == task.ID }); at >= 0 {
		close(d.jobs[at].arrived)
		d.jobs = slices.Delete(d.jobs, at, at+1)
	}
}

// awaitBefore waits for the earlier jobs of a task's session. They need session.tasks to arrive.
func (d *dueJobs) awaitBefore(task api.Task) {
	d.mu.Lock()
	jobs := slices.Clone(d.jobs)
	d.mu.Unlock()
	for _, due := range jobs {
		if due.sessionID == task.SessionID && due.taskID < task.ID {
			<-due.arrived
		}
	}
}
