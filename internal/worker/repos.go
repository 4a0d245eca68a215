package worker

import (
	"context"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git/clone"
	"github.com/andon/andon/internal/git/work"
	"github.com/andon/andon/internal/worker/session"
)

// Repo describes a repo.
func (w *Worker) Repo(ctx context.Context, dir string) (api.RepoInfo, error) {
	repo, err := w.machine.FindRepo(ctx, dir)
	if err != nil {
		return api.RepoInfo{}, err
	}
	settings, err := w.Config()
	if err != nil {
		return api.RepoInfo{}, err
	}
	if repo.URL() != "" {
		repo.Branch = clone.DefaultBranch(ctx, repo)
	}
	return api.RepoInfo{Root: repo.RepoName(), Branch: repo.Branch, HasCheck: session.RepoSettings(settings, repo).Check != ""}, nil
}

// IsUnmerged reports whether a worktree's branch still has commits that its base lacks.
func (w *Worker) IsUnmerged(ctx context.Context, dir string, worktree api.Worktree) (bool, error) {
	repo, err := w.machine.FindRepo(ctx, dir)
	if err != nil {
		return false, err
	}
	repo.Worktree = worktree
	return work.IsUnmerged(ctx, repo)
}
