package worker

import (
	"context"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/feature"
	"github.com/andon/andon/internal/worker/report"
)

// poll takes tasks from the core until ctx ends, and performs each in a goroutine of its own.
// The core keeps the order: it hands out a task only once all earlier tasks in the same queue are done.
func (w *Worker) poll(ctx context.Context) {
	backoff := report.RetryPolicy.Backoff()
	for ctx.Err() == nil {
		task, err := w.core.Poll(ctx, w.reporter.Worker, w.reporter.Leases.List()...)
		if err == nil {
			backoff.Reset()
			w.receive(task)
			w.lifetime.Go(func(ctx context.Context) { w.perform(ctx, task) })
			continue
		}
		// A core that is new, or that has marked this worker as offline, refuses polls until it gets a heartbeat.
		if backoff.Wait(ctx) {
			w.heartbeat(ctx)
		}
	}
}

func (w *Worker) receive(task api.Task) {
	w.reporter.Leases.Hold(task.TaskRef)
	w.callTaskHooks(feature.TaskHook.TaskReceived, task)
}

// perform passes a task to the feature that handles its kind.
func (w *Worker) perform(ctx context.Context, task api.Task) {
	defer w.callTaskHooks(feature.TaskHook.TaskDone, task)
	s, err := w.sessions.Open(task.SessionID)
	if err != nil {
		w.reporter.FailSession(ctx, task, err)
		return
	}
	w.callTaskHooks(feature.TaskHook.BeforeTask, task)
	kind := task.Kind()
	if kind.Queue == api.SessionQueue {
		s.TaskLock.Lock()
		defer s.TaskLock.Unlock()
	}
	handle := w.features.Tasks[kind]
	if handle == nil {
		w.reporter.Finish(ctx, task, api.Unsupported("this worker is too old for task %d", task.ID))
		return
	}
	handle(ctx, s, task)
}

func (w *Worker) callTaskHooks(method func(feature.TaskHook, api.Task), task api.Task) {
	for _, handlers := range w.features.All {
		if handlers.WatchTasks != nil {
			method(handlers.WatchTasks, task)
		}
	}
}
