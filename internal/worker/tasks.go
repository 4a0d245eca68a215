package worker

import (
	"context"
	"errors"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/session"
)

// perform does a task and reports it done. If we are ended first, the core
// hands the task out again, so each can be repeated.
func (w *Worker) perform(ctx context.Context, task api.Task) {
	defer w.dueJobs.arrive(task)
	s, err := w.sessions.Open(task.SessionID)
	if err != nil {
		w.reporter.Finish(ctx, task, err, api.SessionEnded{Reason: api.Failed, Error: err.Error()})
		return
	}
	switch {
	case task.Job != nil:
		if w.reporter.Finish(ctx, task, nil, w.runJob(ctx, s, task)) {
			removeJobFolder(ctx, w.Host, task.Job.ID) // It is still there if the result could not be saved.
		}
		w.oweLook(ctx, s)
		w.saveQuiet(ctx, s)
	case task.Check != nil:
		w.reporter.Finish(ctx, task, nil, w.checkEntry(ctx, s, task))
	case task.Checkpoint != nil:
		w.saveOnRequest(ctx, s, task)
	case task.Land != nil:
		w.reporter.Finish(ctx, task, nil, w.land(ctx, s, task)...)
	default:
		w.performInLine(ctx, s, task)
	}
}

func (w *Worker) performInLine(ctx context.Context, s *session.Session, task api.Task) {
	if task.Stop != nil || task.Remove != nil {
		w.dueJobs.awaitBefore(task)
	}
	s.Tasks.Lock()
	defer s.Tasks.Unlock()
	switch {
	case task.Start != nil:
		w.start(ctx, s, task)
	case task.Instruct != nil:
		w.reporter.Finish(ctx, task, nil, instruct(s, ctx, task)...)
	case task.Take != nil:
		w.reporter.Finish(ctx, task, nil, w.take(ctx, s, task)...)
		w.running.Go(func() { w.saveBefore(ctx, s, api.BeforeLanding) })
	case task.Rewind != nil:
		w.rewind(ctx, s, task)
	case task.Pin != nil:
		w.pin(ctx, s, task)
	case task.Bead != nil:
		w.reporter.Finish(ctx, task, nil, w.settleBead(ctx, s, task)...)
	case task.Stop != nil:
		w.reporter.Finish(ctx, task, stop(s, ctx, task.Run))
	case task.Remove != nil:
		w.spare.lend(w.Host.DataDir, func() { w.remove(ctx, s, task) })
	default:
		w.reporter.Finish(ctx, task, api.Unsupported("this worker is too old for task %d", task.ID))
	}
}

// instruct gives the events that tell of a failure. The holder journals a success.
func instruct(s *session.Session, ctx context.Context, task api.Task) []api.Payload {
	instruction := *task.Instruct
	instruction.ID = task.ID
	_, r := s.Current()
	if r == nil || r.Run != task.Run {
		return nil // The end of the run has settled everything.
	}
	err := r.Runtime.Instruct(ctx, s.ID, instruction)
	switch {
	case err == nil || errors.Is(err, runtime.ErrGone):
		return nil
	case instruction.Deliver != nil:
		return []api.Payload{api.MessageSettled{ID: instruction.Deliver.MessageID, State: api.MessageFailed, Error: err.Error()}}
	}
	return []api.Payload{api.AgentWarned{Text: err.Error()}}
}

func stop(s *session.Session, ctx context.Context, number int) error {
	_, r := s.Current()
	if err := stopJobs(s, ctx); err != nil || r == nil || r.Run != number {
		return err
	}
	if err := r.Runtime.Stop(ctx, s.ID); err != nil {
		return err
	}
	select {
	case <-r.Ended():
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
