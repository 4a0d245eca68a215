// Package race is the worker's feature for races, in which several sessions, the entrants, get the same prompt. It
// finds the commit that all entrants start from, and runs the repo's check (its command that must pass before work
// lands) on each entrant's work. Start reading at Feature.Handlers.
package race

import (
	"context"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/worker/feature"
	"github.com/andon/andon/internal/worker/session"
)

// Checkpoints saves a session's files.
type Checkpoints interface {
	SaveAndUse(ctx context.Context, s *session.Session, reason api.CheckpointReason, use func(api.CheckpointCreated) error) error
}

// Feature does the worker's part of races.
type Feature struct {
	feature.Deps
	checkpoints Checkpoints
}

// New returns the feature.
func New(deps feature.Deps, checkpoints Checkpoints) *Feature {
	return &Feature{Deps: deps, checkpoints: checkpoints}
}

// Handlers implements feature.Feature.
func (f *Feature) Handlers() feature.Handlers {
	return feature.Handlers{
		Tasks: feature.Tasks{api.PinTask: f.pin, api.CheckTask: f.checkEntrant},
	}
}

// pin finds the commit that an entrant's race starts from.
func (f *Feature) pin(ctx context.Context, s *session.Session, task api.Task) {
	commit, err := f.resolveBase(ctx, s, *task.Pin)
	// Drop the session's handle, because the start task may go to another worker. Do it before the report. If this
	// worker gets the start task, that task can begin before the report returns, and its handle must not be dropped.
	f.Sessions.Forget(s.ID)
	if err != nil {
		f.Reporter.FailSession(ctx, task, err)
		return
	}
	f.Reporter.Finish(ctx, task, nil, api.RacePinned{Commit: commit})
}

func (f *Feature) resolveBase(ctx context.Context, s *session.Session, created api.SessionCreated) (commit string, _ error) {
	request, err := f.Machine.WorktreeRequest(ctx, s, created)
	if err != nil {
		return "", err
	}
	return git.ResolveBase(ctx, request)
}
