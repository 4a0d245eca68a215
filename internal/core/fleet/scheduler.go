package fleet

import (
	"context"
	"log/slog"
	"net/http"
	"os"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/store"
	"github.com/andon/andon/internal/workerrpc"
)

// Scheduler answers the calls that workers make. A worker in the core's own
// process calls it directly, and a remote worker through Connect.
type Scheduler struct {
	fleet        *Fleet
	coreURL      string
	sessionToken func(sessionID string) string
}

var _ workerrpc.Scheduler = (*Scheduler)(nil)

// NewScheduler returns the scheduler of a fleet. A session's programs are given coreURL and a token from sessionToken.
func NewScheduler(f *Fleet, coreURL string, sessionToken func(sessionID string) string) *Scheduler {
	return &Scheduler{fleet: f, coreURL: coreURL, sessionToken: sessionToken}
}

// Register records a worker that runs in this process.
func (s *Scheduler) Register(ctx context.Context, info api.WorkerInfo, live *workerrpc.Live) (api.Registration, error) {
	return s.fleet.register(ctx, info, live, nil)
}

// Heartbeat keeps a worker in this process online, or brings it back.
func (s *Scheduler) Heartbeat(ctx context.Context, worker api.WorkerRef, info api.WorkerInfo) error {
	m := s.fleet.registry.find(worker.ID)
	if m == nil {
		return errUnknownWorker(worker.ID)
	}
	return s.fleet.heartbeat(ctx, m, worker.Epoch, info, nil)
}

func errNoHeartbeat(worker api.WorkerRef) error {
	return api.Unavailable(api.CodeWorkerOffline, "worker %.60s must send a heartbeat first", worker.ID)
}

// checkCurrent refuses a worker process that has been replaced or has timed out. Sweep takes back a
// silent worker's tasks only once. If that worker could do more before its next heartbeat, no later
// sweep would undo it.
func (s *Scheduler) checkCurrent(m *member, worker api.WorkerRef) error {
	current := s.fleet.registry.statusOf(m)
	if err := current.checkEpoch(worker.Epoch); err != nil {
		return err
	}
	if current.timedOut {
		return errNoHeartbeat(worker)
	}
	return nil
}

// Poll waits for a task that is leased to the worker and is not listed in held.
// It never writes to the store, so a task whose answer was lost is simply returned again.
func (s *Scheduler) Poll(ctx context.Context, worker api.WorkerRef, held ...api.TaskRef) (api.Task, error) {
	registry := s.fleet.registry
	m := registry.find(worker.ID)
	if m == nil {
		return api.Task{}, errUnknownWorker(worker.ID)
	}
	registry.update(m, func(s *status) { s.waitingPolls++ })
	defer registry.update(m, func(s *status) { s.waitingPolls-- })
	registry.wakePlacer()
	task, err := store.Await(store.WithTenant(ctx, m.tenant), s.fleet.db, store.WorkerTopic(m.id), func(v store.View) (api.Task, bool, error) {
		if err := s.checkCurrent(m, worker); err != nil {
			return api.Task{}, false, err
		}
		task, found, err := v.Tasks().Next(m.id, held)
		if found {
			err = addMessageText(v, task.Work)
		}
		return task, found, err
	})
	if err != nil {
		return api.Task{}, err
	}
	s.addCallerEnv(&task, registry.statusOf(m).Info)
	if err := s.addEnv(&task); err != nil {
		return api.Task{}, err
	}
	return task, nil
}

// addMessageText fills in the text of the message that a task delivers. The queue holds only the message's id.
func addMessageText(v store.View, work api.Work) error {
	var delivery *api.Delivery
	if work.Instruct != nil {
		delivery = work.Instruct.Deliver
	} else if work.Start != nil {
		delivery = work.Start.Prompt
	}
	if delivery == nil {
		return nil
	}
	message, err := v.Sessions().Message(delivery.MessageID)
	delivery.Text = message.Text
	return err
}

// addCallerEnv adds the caller's env to a start, but only for a built-in worker on
// this machine. Those variables describe this machine, and must never leave it.
func (s *Scheduler) addCallerEnv(task *api.Task, worker api.WorkerInfo) {
	if task.Start == nil || !worker.BuiltIn {
		return
	}
	// The built-in worker of a standby may be on another machine.
	if host, _ := os.Hostname(); worker.Name != host {
		return
	}
	env, err := s.fleet.envs.CallerEnv(task.SessionID)
	if err != nil {
		slog.Error("can't read the variables of a session's caller", "session", task.SessionID, "error", err)
	}
	task.CallerEnv = env
}

// addEnv fills in the Env and Access of a task that runs a program.
// It returns only temporary errors. An env that is permanently lost is left empty: the worker
// has the variables' names, so it notices that and fails the session.
func (s *Scheduler) addEnv(task *api.Task) error {
	if !task.Kind().NeedsEnv {
		return nil
	}
	env, err := s.fleet.envs.Env(task.SessionID)
	if err != nil {
		if api.AsProblem(err).Status == http.StatusServiceUnavailable {
			return err
		}
		slog.Error("can't read a session's env", "session", task.SessionID, "error", err)
	}
	task.Env = env
	task.Access = map[string]string{"ANDON_URL": s.coreURL, "ANDON_TOKEN": s.sessionToken(task.SessionID)}
	return nil
}
