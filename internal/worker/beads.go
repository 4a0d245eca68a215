package worker

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/git"
)

// A clone has no files checked out, and a claim in one worker's copy would bind no other.
var errBeadsInURL = api.Invalid("no_beads", "beads need a checkout with their database, and the repo is a git URL").
	WithHint("name a checkout on one of the workers")

// Repo describes a repo.
func (w *Worker) Repo(ctx context.Context, dir string) (api.RepoInfo, error) {
	repo, err := w.findRepo(ctx, dir)
	if err != nil {
		return api.RepoInfo{}, err
	}
	settings, err := w.Config()
	if err != nil {
		return api.RepoInfo{}, err
	}
	if repo.URL() != "" {
		repo.Branch = repo.DefaultBranch(ctx)
	}
	return api.RepoInfo{Root: repo.RepoName(), Branch: repo.Branch, HasCheck: settings.Repo(repo.RepoName(), repo.MainRepo).Check != ""}, nil
}

// Backlog reads a repo's beads.
func (w *Worker) Backlog(ctx context.Context, dir string) (api.Backlog, error) {
	if api.IsGitURL(dir) {
		return api.Backlog{}, errBeadsInURL
	}
	repo, err := w.findRepo(ctx, dir)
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
	repo, err := w.findRepo(ctx, dir)
	if err != nil {
		return false, err
	}
	repo.Worktree = worktree
	return repo.IsUnmerged(ctx)
}

func (w *Worker) findRepo(ctx context.Context, dir string) (git.Worktree, error) {
	dir, err := w.localRepo(ctx, dir)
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
