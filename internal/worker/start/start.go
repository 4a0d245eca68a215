// Package start is the worker's feature that starts, resumes and forks a session. It makes the worktree, claims
// the bead and starts the run, and then hands the run to the worker to supervise. Start reading at launch.run.
package start

import (
	"context"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/worker/beads"
	"github.com/andon/andon/internal/worker/checkpoint"
	"github.com/andon/andon/internal/worker/feature"
	"github.com/andon/andon/internal/worker/report"
	"github.com/andon/andon/internal/worker/session"
)

// Beads finds and claims the bead of a starting session.
type Beads interface {
	FindAssignment(ctx context.Context, task api.Task) (*beads.Assignment, error)
	RecordDatabase(s *session.Session, checkout *git.Worktree) error
	Claim(ctx context.Context, s *session.Session, task api.Task, bead *beads.Assignment, program agent.Spec) (brief string, _ error)
}

// Checkpoints makes the first checkpoint of a run.
type Checkpoints interface {
	BeginInNewWorktree(ctx context.Context, s *session.Session) *checkpoint.Pending
	BeginInExistingFolder(ctx context.Context, s *session.Session) *checkpoint.Pending
}

// Screens keeps the last screen of a session's previous run.
type Screens interface {
	LastScreen(s *session.Session) (api.Screen, error)
	DeleteLastScreen(s *session.Session) error
}

// Feature starts sessions.
type Feature struct {
	feature.Deps
	beads       Beads
	checkpoints Checkpoints
	screens     Screens
}

// New returns the feature.
func New(deps feature.Deps, beads Beads, checkpoints Checkpoints, screens Screens) *Feature {
	return &Feature{Deps: deps, beads: beads, checkpoints: checkpoints, screens: screens}
}

// Handlers implements feature.Feature.
func (f *Feature) Handlers() feature.Handlers {
	return feature.Handlers{Tasks: feature.Tasks{api.StartTask: f.perform}}
}

func (f *Feature) perform(ctx context.Context, s *session.Session, task api.Task) {
	// Nothing is changed until the core confirms that the run is still wanted, and is assigned to this worker.
	if err := f.Reporter.Progress(ctx, task, api.SessionAssigned{Worker: f.Reporter.Worker.ID}); err != nil {
		f.Reporter.Finish(ctx, task, err)
		return
	}
	l := &launch{Deps: f.Deps, beads: f.beads, checkpoints: f.checkpoints, screens: f.screens, session: s, task: task}
	err := l.run(ctx)
	if l.firstCheckpoint != nil {
		defer l.firstCheckpoint.Release()
	}
	if err != nil {
		if l.runtime != nil && ctx.Err() == nil {
			// A previous worker process may have got as far as starting the run.
			report.LogFailure(ctx, "clean up after a failed start", l.runtime.Destroy(ctx, s.ID), "session", s.ID)
		}
		f.Machine.Ports.Release(s.ID)
		f.Reporter.FailSession(ctx, task, err)
		return
	}
	launched := l.launchedEvent()
	// The run begins before the report, so that a client that sees the launch can open the terminal at once.
	run := s.BeginRun(api.LiveRun{RunRef: task.RunRef}, l.runtime)
	events := append(l.firstCheckpoint.Await(), launched)
	if accepted := f.Reporter.Finish(ctx, task, nil, events...); accepted {
		f.Supervise(s, run)
	}
}
