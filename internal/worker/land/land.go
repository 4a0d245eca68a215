// Package land is the worker's feature that lands a session's work on its base, or opens a pull request for it.
// It orders the steps and records which of them are done; internal/git/land does the git work.
//
// To land is to merge the work into the branch that the session started from, after the repo's check has passed.
// A landing is two tasks. The take task saves a snapshot of the work, and runs in the session's own queue. The
// land task then merges, checks and lands that snapshot. It runs in the repo's queue, while the session
// continues. Start reading at Feature.Handlers.
package land

import (
	"context"
	"errors"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	gitland "github.com/andon/andon/internal/git/land"
	"github.com/andon/andon/internal/lib/keylock"
	"github.com/andon/andon/internal/worker/check"
	"github.com/andon/andon/internal/worker/feature"
	"github.com/andon/andon/internal/worker/report"
	"github.com/andon/andon/internal/worker/session"
	"github.com/andon/andon/internal/workerrpc"
)

const (
	codeNoWorktree = "nothing_to_land_from"
	codeWorkGone   = "taken_work_gone"
)

// Changes counts a session's changes and reports the totals.
type Changes interface {
	Count(ctx context.Context, s *session.Session, run api.RunRef)
}

// Checkpoints saves a session's files.
type Checkpoints interface {
	TrySave(ctx context.Context, s *session.Session, reason api.CheckpointReason)
}

// Feature lands sessions' work.
type Feature struct {
	feature.Deps
	changes     Changes
	checkpoints Checkpoints
	// repoLocks has a lock for each repository's git folder. The core has a queue
	// for each checkout, but several checkouts can share one repository.
	repoLocks keylock.Locks[string]
}

// New returns the feature.
func New(deps feature.Deps, changes Changes, checkpoints Checkpoints) *Feature {
	return &Feature{Deps: deps, changes: changes, checkpoints: checkpoints}
}

// Handlers implements feature.Feature.
func (f *Feature) Handlers() feature.Handlers {
	return feature.Handlers{
		Tasks: feature.Tasks{api.TakeTask: f.take, api.LandTask: f.land},
		Live:  workerrpc.Live{PreviewLanding: f.preview},
	}
}

func (f *Feature) preview(ctx context.Context, sessionID string, request api.LandRequested) (api.LandingPreview, error) {
	s, err := f.Sessions.Open(sessionID)
	if err != nil {
		return api.LandingPreview{}, err
	}
	f.Machine.TrySync(ctx, s)
	return session.InCheckout(ctx, s, func(ctx context.Context, checkout git.Worktree) (api.LandingPreview, error) {
		return gitland.Landing{Worktree: checkout, Request: request}.Preview(ctx)
	})
}

// take saves the work that a landing will land. A failure is an event of the landing, and not a failure of the task.
func (f *Feature) take(ctx context.Context, s *session.Session, task api.Task) {
	var events []api.Payload
	if err := f.takeWork(ctx, s, *task.Take); err != nil {
		events = append(events, failureEvent(task.Take.ID, err))
	}
	f.Reporter.Finish(ctx, task, nil, events...)
	f.Lifetime.Go(func(ctx context.Context) { f.checkpoints.TrySave(ctx, s, api.BeforeLanding) })
}

func (f *Feature) takeWork(ctx context.Context, s *session.Session, request api.LandRequested) error {
	steps, err := gitLanding(s, request)
	if err != nil {
		return err
	}
	if err := f.Machine.Sync(ctx, s); err != nil {
		return err
	}
	return steps.Take(ctx)
}

// land merges, checks and lands the work that was taken. If the task is repeated, it continues from the saved record.
func (f *Feature) land(ctx context.Context, s *session.Session, task api.Task) {
	id := task.Land.ID
	steps, err := gitLanding(s, task.Land.LandRequested)
	if err != nil {
		f.Reporter.Finish(ctx, task, nil, failureEvent(id, err))
		return
	}
	l := &landing{Deps: f.Deps, session: s, task: task, git: steps, record: loadRecord(s, id)}
	if l.record.outcome() == nil {
		if err := l.run(ctx, &f.repoLocks); err != nil {
			l.fail(ctx, err)
		}
		if ctx.Err() != nil {
			return // The next worker process continues the landing, and its check is still running.
		}
		report.LogFailure(ctx, "save a landing's outcome", l.save(), "session", s.ID)
	}
	err = errors.Join(check.CleanUp(ctx, f.Machine, s, id), steps.Clear(ctx))
	report.LogFailure(ctx, "clean up after a landing", err, "session", s.ID)
	f.changes.Count(ctx, s, task.RunRef)
	f.Reporter.Finish(ctx, task, nil, l.record.outcome())
}

func gitLanding(s *session.Session, request api.LandRequested) (gitland.Landing, error) {
	rec := s.Record()
	if !rec.OwnsWorktree() {
		return gitland.Landing{}, api.Failure(codeNoWorktree, "the session has no worktree to land from")
	}
	return gitland.Landing{Worktree: *rec.Checkout, Request: request}, nil
}

func failureEvent(id string, err error) api.LandFailed {
	if refusal, ok := errors.AsType[*gitland.Refusal](err); ok {
		return api.LandFailed{ID: id, Reason: refusal.Reason, Output: refusal.Cause, Paths: refusal.Paths}
	}
	return api.LandFailed{ID: id, Reason: api.LandError, Output: err.Error()}
}
