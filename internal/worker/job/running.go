package job

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/session"
)

// runningJobs are the jobs of one session that have been started, and have not been cleaned up yet.
type runningJobs struct {
	mu   sync.Mutex
	byID map[string]*runningJob
}

type runningJob struct {
	id      string
	runtime runtime.Lifecycle
	done    chan struct{} // closed when the job leaves runningJobs
}

func runningIn(s *session.Session) *runningJobs { return session.StateOf[runningJobs](&s.State) }

func (r *runningJobs) add(id string, rt runtime.Lifecycle) *runningJob {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byID == nil {
		r.byID = map[string]*runningJob{}
	}
	r.byID[id] = &runningJob{id: id, runtime: rt, done: make(chan struct{})}
	return r.byID[id]
}

func (r *runningJobs) remove(j *runningJob) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.byID, j.id)
	close(j.done)
}

func (r *runningJobs) list() []*runningJob {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Values(r.byID))
}

// AnyRunning reports whether a job is running in the session.
func (f *Feature) AnyRunning(s *session.Session) bool { return len(runningIn(s).list()) > 0 }

// StopAll stops the session's running jobs, and waits until they have ended.
func (f *Feature) StopAll(ctx context.Context, s *session.Session) error {
	jobs := runningIn(s).list()
	for _, j := range jobs {
		if err := j.runtime.Stop(ctx, j.id); err != nil {
			return err
		}
	}
	for _, j := range jobs {
		<-j.done
	}
	return nil
}
