package worker

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/git"
)

// Repo describes a repo.
func (w *Worker) Repo(ctx context.Context, dir string) (api.RepoInfo, error) {
	repo, err := findRepo(ctx, dir)
	if err != nil {
		return api.RepoInfo{}, err
	}
	settings, err := w.Config()
	if err != nil {
		return api.RepoInfo{}, err
	}
	return api.RepoInfo{Root: repo.Repo, Branch: repo.Branch, HasCheck: settings.Repo(repo.Repo, repo.MainRepo).Check != ""}, nil
}

// Backlog reads a repo's beads.
func (w *Worker) Backlog(ctx context.Context, dir string) (api.Backlog, error) {
	repo, err := findRepo(ctx, dir)
	if err != nil {
		return api.Backlog{}, err
	}
	db, err := w.beads.Find(repo.Repo, repo.MainRepo)
	if err != nil {
		return api.Backlog{}, err
	}
	listed, err := db.Backlog(ctx)
	return api.Backlog{Beads: listed}, err
}

// IsUnmerged reports whether a worktree's branch still has commits that its base lacks.
func (w *Worker) IsUnmerged(ctx context.Context, dir string, worktree api.Worktree) (bool, error) {
	repo, err := findRepo(ctx, dir)
	if err != nil {
		return false, err
	}
	repo.Worktree = worktree
	return repo.IsUnmerged(ctx)
}

func findRepo(ctx context.Context, dir string) (git.Worktree, error) {
	dir, err := expandHome(dir)
	if err != nil {
		return git.Worktree{}, err
	}
	repo, inGit, err := git.InPlace(ctx, dir, "")
	if err == nil && !inGit {
		err = api.Invalid("not_a_repo", "%s is not in a git repository", dir).WithHint("check the path, or run `git init` there")
	}
	return repo, err
}

func expandHome(dir string) (string, error) {
	rest, ok := strings.CutPrefix(dir+"/", "~/")
	if !ok {
		return dir, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, rest), err
}
