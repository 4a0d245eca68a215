// Package report sends a worker's reports, which carry events and the results of tasks, to the core. It keeps them in
// order, and retries them until the core has accepted them. It also tracks which tasks the worker holds. It runs in the
// worker. Start reading at Reporter.
package report

import (
	"context"
	"crypto/rand"
	"log/slog"
	"net/http"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/lib/retry"
	"github.com/andon/andon/internal/worker/session"
)

// RetryPolicy sets the delays between retries of a call to a core that is unreachable, or whose disk is full.
var RetryPolicy = retry.Policy{First: 125 * time.Millisecond, Max: 500 * time.Millisecond}

// Core is the part of the core that receives reports.
type Core interface {
	Report(ctx context.Context, worker api.WorkerRef, report api.Report) error
}

// Reporter sends reports to the core. It is safe for concurrent use.
type Reporter struct {
	// Worker is the id and the epoch that the core assigned. The worker sets it once, when it has registered.
	Worker api.WorkerRef
	Leases Leases

	core     Core
	sessions *session.Registry
}

// New returns a Reporter for the sessions in a registry.
func New(core Core, sessions *session.Registry) *Reporter {
	return &Reporter{core: core, sessions: sessions}
}

// Events reports events that belong to no task. A RunRef without a run number stands for the session as a whole.
func (r *Reporter) Events(ctx context.Context, run api.RunRef, events ...api.Payload) error {
	return r.Send(ctx, api.Report{RunRef: run, Events: events})
}

// Progress reports events of a task that is still running. It fails if the task's lease has been lost.
func (r *Reporter) Progress(ctx context.Context, task api.Task, events ...api.Payload) error {
	return r.Send(ctx, api.Report{RunRef: task.RunRef, Task: &task.TaskRef, Events: events})
}

// Finish reports that a task is done, with its last events and its failure if it had one.
// It reports nothing if ctx has ended, so that the next worker process repeats the task.
func (r *Reporter) Finish(ctx context.Context, task api.Task, failure error, events ...api.Payload) (accepted bool) {
	if ctx.Err() != nil {
		return false
	}
	report := api.Report{RunRef: task.RunRef, Task: &task.TaskRef, Events: events, Done: true}
	if failure != nil {
		report.Problem = api.AsProblem(failure)
	}
	err := r.Send(ctx, report)
	LogFailure(ctx, "finish a task", err, "session", task.SessionID)
	return err == nil
}

// FailSession finishes a task with a failure that also ends its session.
func (r *Reporter) FailSession(ctx context.Context, task api.Task, failure error) {
	r.Finish(ctx, task, failure, api.SessionEnded{Reason: api.Failed, Error: failure.Error()})
}

// Send sends a report, and retries until the core has it, the core refuses it permanently, or ctx ends.
func (r *Reporter) Send(ctx context.Context, report api.Report) error {
	// The core recognizes a repeated report by its journal offset, its finished task, or else its id.
	if report.Journal == nil && !report.Done {
		report.ID = rand.Text()
	}
	err := r.sendWithRetry(ctx, report)
	if !report.Done || report.Task == nil || isTemporary(err) {
		return err
	}
	finishErr := err
	if err != nil {
		// The core refused the events. Finish the task without them, because an unfinished task would block its queue.
		withoutEvents := api.Report{RunRef: report.RunRef, Task: report.Task, Done: true, Problem: api.AsProblem(err)}
		finishErr = r.sendWithRetry(ctx, withoutEvents)
	}
	if finishErr == nil || api.HasCode(finishErr, api.CodeStale) {
		r.Leases.release(*report.Task)
	}
	return err
}

func (r *Reporter) sendWithRetry(ctx context.Context, report api.Report) error {
	return RetryPolicy.Do(ctx, isTemporary, func() error {
		if s := r.sessions.Lookup(report.SessionID); s != nil {
			if err := r.sendUnsent(ctx, s); err != nil {
				return err
			}
		}
		return r.core.Report(ctx, r.Worker, report)
	})
}

func isTemporary(err error) bool {
	return err != nil && api.AsProblem(err).Status >= http.StatusInternalServerError
}

// LogFailure logs "can't " and the action, for an error that can't be returned to any caller.
// It logs nothing if err is nil or if ctx has ended, since a shutdown makes everything fail.
func LogFailure(ctx context.Context, action string, err error, attributes ...any) {
	if err != nil && ctx.Err() == nil {
		slog.Error("can't "+action, append(attributes, "error", err)...)
	}
}
