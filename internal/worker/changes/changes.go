// Package changes is the worker's feature that shows a session's work. It answers calls for the status and the diff,
// and keeps the core's totals of changed files and lines up to date. Start reading at Feature.Handlers.
package changes

import (
	"context"
	"errors"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	gitcheckpoint "github.com/andon/andon/internal/git/checkpoint"
	"github.com/andon/andon/internal/git/diff"
	"github.com/andon/andon/internal/worker/feature"
	"github.com/andon/andon/internal/worker/session"
	"github.com/andon/andon/internal/workerrpc"
)

// Forecast is told when a session's conflict forecast may be out of date.
type Forecast interface {
	// FilesWereRead says that git has just read the session's files.
	FilesWereRead(s *session.Session)
	// WorkWasViewed says that someone is looking at the session's work.
	WorkWasViewed(s *session.Session)
}

// Feature reads and counts sessions' changes.
type Feature struct {
	feature.Deps
	forecast Forecast
}

// New returns the feature.
func New(deps feature.Deps, forecast Forecast) *Feature {
	return &Feature{Deps: deps, forecast: forecast}
}

// Handlers implements feature.Feature.
func (f *Feature) Handlers() feature.Handlers {
	return feature.Handlers{
		Live:     workerrpc.Live{Status: f.readStatus, Diff: f.readDiff},
		WatchRun: f.watchRun,
	}
}

func (f *Feature) readStatus(ctx context.Context, sessionID string) (api.WorkStatus, error) {
	s, err := f.Sessions.Open(sessionID)
	if err != nil {
		return api.WorkStatus{}, err
	}
	f.Machine.TrySync(ctx, s)
	status, err := session.InCheckout(ctx, s, diff.Status)
	f.forecast.WorkWasViewed(s)
	if errors.Is(err, session.ErrNoGit) {
		return api.WorkStatus{
			Worktree:  api.WorktreeStatus{Path: s.Record().Dir},
			Git:       []api.FileStatus{},
			Beads:     []api.BeadTouch{},
			Conflicts: []api.Clash{},
		}, nil
	}
	return status, err
}

// readDiff also corrects the totals when it reads the whole diff. The background counts miss edits that were made from
// outside the session, or by a program that printed nothing.
func (f *Feature) readDiff(ctx context.Context, sessionID string, query api.DiffQuery) (api.Diff, error) {
	s, err := f.Sessions.Open(sessionID)
	if err != nil {
		return api.Diff{}, err
	}
	if query.To == "" {
		f.Machine.TrySync(ctx, s)
	}
	result, err := session.InCheckout(ctx, s, func(ctx context.Context, checkout git.Worktree) (api.Diff, error) {
		if query.From != "" || query.To != "" {
			return gitcheckpoint.Diff(ctx, checkout, query)
		}
		return diff.Current(ctx, checkout, query.Path)
	})
	f.forecast.WorkWasViewed(s)
	if err == nil && query == (api.DiffQuery{}) {
		f.reportTotals(ctx, api.RunRef{SessionID: sessionID}, result.Changes)
	}
	return result, err
}
