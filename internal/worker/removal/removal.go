// Package removal is the worker's feature that removes a session: its jobs, its sandbox, its worktree,
// its claim on a bead and its folder. It also empties the trash. Start reading at Feature.removeSession.
package removal

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git/remove"
	"github.com/andon/andon/internal/worker/feature"
	"github.com/andon/andon/internal/worker/report"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/session"
)

// Jobs knows a session's running jobs.
type Jobs interface {
	AnyRunning(s *session.Session) bool
	StopAll(ctx context.Context, s *session.Session) error
}

// Checkpoints saves a session's files.
type Checkpoints interface {
	TrySave(ctx context.Context, s *session.Session, reason api.CheckpointReason)
}

// Forecast is told when a worktree has been removed, and so can no longer conflict with other worktrees.
type Forecast interface {
	WorktreeWasRemoved(rec session.Record)
}

// Beads releases a session's bead.
type Beads interface {
	ReleaseForRemoval(ctx context.Context, s *session.Session, options api.RemoveOptions) error
}

// Feature removes sessions.
type Feature struct {
	feature.Deps
	jobs        Jobs
	checkpoints Checkpoints
	forecast    Forecast
	beads       Beads
	spare       spareSpace
}

// New returns the feature.
func New(deps feature.Deps, jobs Jobs, checkpoints Checkpoints, forecast Forecast, beads Beads) *Feature {
	return &Feature{
		Deps:        deps,
		jobs:        jobs,
		checkpoints: checkpoints,
		forecast:    forecast,
		beads:       beads,
		spare:       spareSpace{file: filepath.Join(deps.Machine.DataDir, "worker.reserve")},
	}
}

// Handlers implements feature.Feature.
func (f *Feature) Handlers() feature.Handlers {
	return feature.Handlers{
		Tasks:           feature.Tasks{api.RemoveTask: f.perform},
		BeforeHeartbeat: f.spare.refill,
		Hourly:          f.sweep,
	}
}

func (f *Feature) trashDir() string { return filepath.Join(f.Machine.DataDir, "trash") }

func (f *Feature) sweep(ctx context.Context, now time.Time) {
	report.LogFailure(ctx, "delete old receipts of removals", f.sweepReceipts(now))
	report.LogFailure(ctx, "empty the trash", remove.SweepTrash(f.trashDir(), now))
}

func (f *Feature) perform(ctx context.Context, s *session.Session, task api.Task) {
	f.spare.withSpaceFreed(func() { f.removeSession(ctx, s, task) })
}

// removeSession removes a session, and reports where its work went.
func (f *Feature) removeSession(ctx context.Context, s *session.Session, task api.Task) {
	result, found := f.readReceipt(s)
	if !found {
		var err error
		result, err = f.removeWork(ctx, s, *task.Remove)
		if err != nil {
			f.Reporter.Finish(ctx, task, err)
			return
		}
		// A failure is only logged, because a removal must work on a full disk.
		report.LogFailure(ctx, "save a removal's receipt", session.WriteJSON(f.receiptFile(s.ID), result), "session", s.ID)
	}
	f.Sessions.Forget(s.ID)
	if err := os.RemoveAll(s.Dir); err != nil {
		f.Reporter.Finish(ctx, task, err)
		return
	}
	if accepted := f.Reporter.Finish(ctx, task, nil, api.SessionRemoved{Removal: result}); accepted {
		report.LogFailure(ctx, "delete a removal's receipt", os.RemoveAll(f.receiptFile(s.ID)), "session", s.ID)
	}
}

// removeWork removes everything of the session except its folder in the data folder. If it is
// repeated, it returns the same result.
func (f *Feature) removeWork(ctx context.Context, s *session.Session, options api.RemoveOptions) (result api.Removal, err error) {
	if f.jobs.AnyRunning(s) && !options.Force {
		return result, api.Conflict(api.CodeJobRunning, "a command is still running in the worktree").
			WithHint("wait for it, or remove the session with --force, which ends it")
	}
	if err := f.jobs.StopAll(ctx, s); err != nil {
		return result, err
	}
	if err := f.emptySandbox(ctx, s, options); err != nil {
		return result, err
	}
	if options.Force {
		f.checkpoints.TrySave(ctx, s, api.BeforeRemoval) // If this fails, the trash still has the work.
	}
	s.WorktreeLock.Lock()
	defer s.WorktreeLock.Unlock()
	if rec := s.Record(); rec.Checkout != nil {
		result, err = remove.Worktree(ctx, *rec.Checkout, options, f.trashDir())
		if err != nil {
			return result, err
		}
		defer f.forecast.WorktreeWasRemoved(rec) // This comes after MarkRemoved, so that no other update of the forecast can follow it.
	}
	if err := f.beads.ReleaseForRemoval(ctx, s, options); err != nil {
		return result, err
	}
	s.MarkRemoved()
	return result, nil
}

// emptySandbox copies out any work that is only in the session's sandbox, and refuses the removal if that fails.
// A forced removal goes ahead anyway, and a sandbox that can't be reached is removed later.
func (f *Feature) emptySandbox(ctx context.Context, s *session.Session, options api.RemoveOptions) error {
	rec := s.Record()
	if sandbox, ok := f.Machine.Runtimes[rec.Runtime].(runtime.FileSyncer); ok && options.Force {
		// Even a forced removal is refused if the worktree is locked. Check that first,
		// because Abandon may discard work.
		if rec.Checkout != nil {
			if err := remove.CheckUnlocked(*rec.Checkout); err != nil {
				return err
			}
		}
		report.LogFailure(ctx, "empty a removed session's sandbox", sandbox.Abandon(ctx, s.ID), "session", s.ID)
		return nil
	}
	err := f.Machine.Sync(ctx, s)
	if err == nil {
		return nil
	}
	problem := api.AsProblem(err)
	// The warning is in the detail, because the web page shows a button for a forced removal in place of the hint.
	return api.Conflict(api.CodeUnsavedWork, "%s. Work that is only in the sandbox can't be saved to the trash", problem.Detail).
		WithHint("%s", cmp.Or(problem.Hint, "try again once it can be reached"))
}
