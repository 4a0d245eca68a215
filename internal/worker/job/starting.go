package job

import (
	"slices"
	"sync"

	"github.com/andon/andon/api"
)

// startingJobs are the jobs whose tasks the worker has received, but that are not in runningJobs yet.
// After a restart such a job may be running already, and a stop or a removal that ran before the job's task would miss
// the job. So startingJobs is a feature.TaskHook that makes stops and removals wait.
type startingJobs struct {
	mu   sync.Mutex
	jobs []startingJob
}

type startingJob struct {
	taskID    int64
	sessionID string
	removed   chan struct{} // closed when the job leaves startingJobs
}

func (s *startingJobs) TaskReceived(task api.Task) {
	if task.Job == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.jobs = append(s.jobs, startingJob{taskID: task.ID, sessionID: task.SessionID, removed: make(chan struct{})})
}

// BeforeTask makes a stop or a removal wait for the earlier jobs of its session.
// The wait can't be in their handlers, which hold Session.TaskLock, because a job needs that lock to start.
func (s *startingJobs) BeforeTask(task api.Task) {
	if task.Stop == nil && task.Remove == nil {
		return
	}
	s.mu.Lock()
	jobs := slices.Clone(s.jobs)
	s.mu.Unlock()
	for _, j := range jobs {
		if j.sessionID == task.SessionID && j.taskID < task.ID {
			<-j.removed
		}
	}
}

func (s *startingJobs) TaskDone(task api.Task) { s.remove(task) }

// remove is called once a task's job is in runningJobs, or has failed to start. It is safe to repeat.
func (s *startingJobs) remove(task api.Task) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.jobs, func(j startingJob) bool { return j.taskID == task.ID }); i >= 0 {
		close(s.jobs[i].removed)
		s.jobs = slices.Delete(s.jobs, i, i+1)
	}
}
