// Package control is the worker's feature that talks to a running agent. It passes on messages, answers
// and other instructions, streams the agent's text, and stops the run. Start reading at Feature.Handlers.
package control

import (
	"context"
	"errors"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/feature"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/session"
	"github.com/andon/andon/internal/workerrpc"
)

// Jobs ends the jobs of a session.
type Jobs interface {
	StopAll(ctx context.Context, s *session.Session) error
}

// Feature controls running agents.
type Feature struct {
	feature.Deps
	jobs Jobs
}

// New returns the feature.
func New(deps feature.Deps, jobs Jobs) *Feature {
	return &Feature{Deps: deps, jobs: jobs}
}

// Handlers implements feature.Feature.
func (f *Feature) Handlers() feature.Handlers {
	return feature.Handlers{
		Tasks: feature.Tasks{api.InstructTask: f.instruct, api.StopTask: f.stop},
		Live:  workerrpc.Live{Halt: f.halt, Deltas: f.streamDeltas},
	}
}

// instruct performs an instruct task. It reports an event only for a failure, since the holder writes a success to the journal.
func (f *Feature) instruct(ctx context.Context, s *session.Session, task api.Task) {
	run := s.Run()
	if run == nil || run.Run != task.Run {
		f.Reporter.Finish(ctx, task, nil) // The run has ended, and the core has already recorded the instruction's outcome.
		return
	}
	instruction := *task.Instruct
	instruction.ID = task.ID
	switch err := run.Runtime.Instruct(ctx, s.ID, instruction); {
	case err == nil || errors.Is(err, runtime.ErrGone):
		f.Reporter.Finish(ctx, task, nil)
	case instruction.Deliver != nil:
		f.Reporter.Finish(ctx, task, nil, api.MessageSettled{ID: instruction.Deliver.MessageID, State: api.MessageFailed, Error: err.Error()})
	default:
		f.Reporter.Finish(ctx, task, nil, api.AgentWarned{Text: err.Error()})
	}
}

func (f *Feature) stop(ctx context.Context, s *session.Session, task api.Task) {
	f.Reporter.Finish(ctx, task, f.stopAndWait(ctx, s, task.Run))
}

// stopAndWait stops a session's jobs and its run with this number, and waits until the
// end of the run has been reported.
func (f *Feature) stopAndWait(ctx context.Context, s *session.Session, number int) error {
	run := s.Run()
	if err := f.jobs.StopAll(ctx, s); err != nil {
		return err
	}
	if run == nil || run.Run != number {
		return nil
	}
	if err := run.Runtime.Stop(ctx, s.ID); err != nil {
		return err
	}
	select {
	case <-run.Ended():
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// halt stops a run or cancels its turn, without a task and without writing to any disk.
// It does not take Session.TaskLock, because a task that holds that lock may be waiting for the core.
func (f *Feature) halt(ctx context.Context, halt api.Halt) (api.SessionEnded, error) {
	s, err := f.LiveSession(halt.SessionID)
	if err != nil {
		return api.SessionEnded{}, err
	}
	run := s.Run()
	if run == nil || run.Run != halt.Run {
		return api.SessionEnded{}, api.Conflict(api.CodeNotStarted, "the session is not running")
	}
	if halt.TurnOnly {
		return api.SessionEnded{}, session.EndedIfGone(run.Runtime.Instruct(ctx, s.ID, api.Instruction{Cancel: true}))
	}
	if err := f.jobs.StopAll(ctx, s); err != nil {
		return api.SessionEnded{}, err
	}
	if err := run.Runtime.Stop(ctx, s.ID); err != nil {
		return api.SessionEnded{}, err
	}
	last, err := run.Runtime.Wait(ctx, s.ID, func(runtime.State) {})
	if err != nil {
		return api.SessionEnded{}, err
	}
	return api.SessionEnded{Reason: last.End.Reason, ExitCode: last.End.ExitCode}, nil
}

func (f *Feature) streamDeltas(ctx context.Context, sessionID string, send func(api.Delta) error) error {
	s, err := f.LiveSession(sessionID)
	if err != nil {
		return err
	}
	run := s.Run()
	if run == nil {
		return session.ErrEnded
	}
	return session.EndedIfGone(run.Runtime.StreamDeltas(ctx, sessionID, send))
}
