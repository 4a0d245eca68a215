// Package repo is the worker's feature that answers questions about repositories, and updates a session's record when
// the user moves its repository. Start reading at Feature.Handlers.
package repo

import (
	"context"
	"log/slog"
	"sync/atomic"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/clone"
	"github.com/andon/andon/internal/git/work"
	"github.com/andon/andon/internal/worker/feature"
	"github.com/andon/andon/internal/worker/report"
	"github.com/andon/andon/internal/worker/session"
	"github.com/andon/andon/internal/workerrpc"
)

// Beads records which database of beads a session uses.
type Beads interface {
	RecordDatabase(s *session.Session, checkout *git.Worktree) error
}

// Feature describes repositories, and notices when they have moved.
type Feature struct {
	feature.Deps
	beads Beads
}

// state is what the feature keeps in memory about a session.
type state struct {
	reportedPath atomic.Value // the new path of the repository that this process last reported
}

// New returns the feature.
func New(deps feature.Deps, beads Beads) *Feature {
	return &Feature{Deps: deps, beads: beads}
}

// Handlers implements feature.Feature.
func (f *Feature) Handlers() feature.Handlers {
	return feature.Handlers{
		Live: workerrpc.Live{Repo: f.describe, IsUnmerged: f.isUnmerged},
		OpenSession: func(s *session.Session) {
			// The error is only logged, because a full disk must not keep a session from being stopped. The next call tries again.
			if err := f.followMove(s); err != nil {
				slog.Error("can't follow a repository that has moved", "session", s.ID, "error", err)
			}
		},
	}
}

func (f *Feature) describe(ctx context.Context, dir string) (api.RepoInfo, error) {
	checkout, err := f.Machine.FindRepo(ctx, dir)
	if err != nil {
		return api.RepoInfo{}, err
	}
	settings, err := f.Machine.Config()
	if err != nil {
		return api.RepoInfo{}, err
	}
	if checkout.URL() != "" {
		checkout.Branch = clone.DefaultBranch(ctx, checkout)
	}
	hasCheck := session.RepoSettings(settings, checkout).Check != ""
	return api.RepoInfo{Root: checkout.RepoName(), Branch: checkout.Branch, HasCheck: hasCheck}, nil
}

func (f *Feature) isUnmerged(ctx context.Context, dir string, worktree api.Worktree) (bool, error) {
	checkout, err := f.Machine.FindRepo(ctx, dir)
	if err != nil {
		return false, err
	}
	checkout.Worktree = worktree
	return work.IsUnmerged(ctx, checkout)
}

// followMove updates a session's record if its repository has moved, and reports the move.
func (f *Feature) followMove(s *session.Session) error {
	old := s.Record().Checkout
	if old == nil {
		return nil
	}
	current := old.Relocated()
	// A previous process may have saved the move without reporting it, so every process reports it once.
	if current.FormerRepo != "" {
		reported := session.StateOf[state](&s.State).reportedPath.Swap(current.Repo)
		if reported != current.Repo {
			f.reportMove(s.ID, current.RepoName())
		}
	}
	if current == *old {
		return nil
	}
	err := s.Update(func(r *session.Record) {
		if r.Checkout == old {
			r.Checkout = &current
		}
	})
	if err != nil {
		return err
	}
	return f.beads.RecordDatabase(s, &current)
}

func (f *Feature) reportMove(sessionID, newPath string) {
	f.Lifetime.GoWhenReady(func(ctx context.Context) {
		err := f.Reporter.Events(ctx, api.RunRef{SessionID: sessionID}, api.RepoMoved{Repo: newPath})
		report.LogFailure(ctx, "report that a repository has moved", err, "session", sessionID)
	})
}
