package worker

import (
	"context"
	"errors"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/runtime"
)

// perform does a task and reports it done. If we are ended first, the core
// hands the task out again, so each can be repeated.
func (w *Worker) perform(ctx context.Context, task api.Task) {
	defer w.dueJobs.arrive(task)
	s, err := w.session(task.SessionID)
	if err != nil {
		w.finish(ctx, task, err, api.SessionEnded{Reason: api.Failed, Error: err.Error()})
		return
	}
	switch {
	case task.Job != nil:
		if w.finish(ctx, task, nil, w.runJob(ctx, s, task)) {
			removeJobFolder(ctx, w.Host, task.Job.ID) // It is still there if the result could not be saved.
		}
		w.oweLook(ctx, s)
		w.saveQuiet(ctx, s)
	case task.Check != nil:
		w.finish(ctx, task, nil, w.checkEntry(ctx, s, task))
	case task.Checkpoint != nil:
		w.saveOnRequest(ctx, s, task)
	case task.Land != nil:
		w.finish(ctx, task, nil, w.land(ctx, s, task)...)
	default:
		w.performInLine(ctx, s, task)
	}
}

func (w *Worker) performInLine(ctx context.Context, s *session, task api.Task) {
	if task.Stop != nil || task.Remove != nil {
		w.dueJobs.awaitBefore(task)
	}
	s.tasks.Lock()
	defer s.tasks.Unlock()
	switch {
	case task.Start != nil:
		w.start(ctx, s, task)
	case task.Instruct != nil:
		w.finish(ctx, task, nil, s.instruct(ctx, task)...)
	case task.Take != nil:
		w.finish(ctx, task, nil, w.take(ctx, s, task)...)
		w.running.Go(func() { w.saveBefore(ctx, s, api.BeforeLanding) })
	case task.Rewind != nil:
		w.rewind(ctx, s, task)
	case task.Pin != nil:
		w.pin(ctx, s, task)
	case task.Bead != nil:
		w.finish(ctx, task, nil, w.settleBead(ctx, s, task)...)
	case task.Stop != nil:
		w.finish(ctx, task, s.stop(ctx, task.Run))
	case task.Remove != nil:
		w.spare.lend(w.Host.DataDir, func() { w.remove(ctx, s, task) })
	default:
		w.finish(ctx, task, api.Unsupported("this worker is too old for task %d", task.ID))
	}
}

// progress reports events under a task's lease. It fails if the lease is lost.
func (w *Worker) progress(ctx context.Context, task api.Task, events ...api.Payload) error {
	return w.report(ctx, api.Report{RunRef: task.RunRef, Task: &task.TaskRef, Events: events})
}

func (w *Worker) finish(ctx context.Context, task api.Task, failure error, events ...api.Payload) (accepted bool) {
	if ctx.Err() != nil {
		return false // Whatever failed, it was our own ending and no fault of the task.
	}
	report := api.Report{RunRef: task.RunRef, Task: &task.TaskRef, Events: events, Done: true}
	if failure != nil {
		report.Problem = api.AsProblem(failure)
	}
	err := w.report(ctx, report)
	logFailure(ctx, "finish a task", err, "session", task.SessionID)
	return err == nil
}

// instruct gives the events that tell of a failure. The holder journals a success.
func (s *session) instruct(ctx context.Context, task api.Task) []api.Payload {
	instruction := *task.Instruct
	instruction.ID = task.ID
	_, r := s.current()
	if r == nil || r.Run != task.Run {
		return nil // The end of the run has settled everything.
	}
	err := r.runtime.Instruct(ctx, s.id, instruction)
	switch {
	case err == nil || errors.Is(err, runtime.ErrGone):
		return nil
	case instruction.Deliver != nil:
		return []api.Payload{api.MessageSettled{ID: instruction.Deliver.MessageID, State: api.MessageFailed, Error: err.Error()}}
	}
	return []api.Payload{api.AgentWarned{Text: err.Error()}}
}

func (s *session) stop(ctx context.Context, number int) error {
	_, r := s.current()
	if err := s.stopJobs(ctx); err != nil || r == nil || r.Run != number {
		return err
	}
	if err := r.runtime.Stop(ctx, s.id); err != nil {
		return err
	}
	select {
	case <-r.ended:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
