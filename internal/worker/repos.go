package worker

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/clone"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/work"
)

// localRepo gives the folder of a repo that a user named. For a git URL that is
// this worker's one clone of it, just fetched.
func (w *Worker) localRepo(ctx context.Context, repo string) (string, error) {
	if !api.IsGitURL(repo) {
		return expandHome(repo)
	}
	return clone.Ensure(ctx, filepath.Join(w.Host.DataDir, "clones"), repo)
}

// repoSettings returns the config's entry for a checkout's repository, or the zero Repo. The entry
// may name any checkout of that repository, or the place that the repository was moved from.
func repoSettings(settings config.Config, checkout git.Worktree) config.Repo {
	paths := []string{checkout.RepoName(), checkout.MainRepo}
	for _, entry := range settings.Repos {
		if checkout.SharesRepoWith(entry.Path) {
			paths = append(paths, entry.Path)
		}
	}
	return settings.Repo(append(paths, checkout.FormerRepo, checkout.FormerMainRepo)...)
}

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
		repo.Branch = clone.DefaultBranch(ctx, repo)
	}
	return api.RepoInfo{Root: repo.RepoName(), Branch: repo.Branch, HasCheck: repoSettings(settings, repo).Check != ""}, nil
}

// IsUnmerged reports whether a worktree's branch still has commits that its base lacks.
func (w *Worker) IsUnmerged(ctx context.Context, dir string, worktree api.Worktree) (bool, error) {
	repo, err := w.findRepo(ctx, dir)
	if err != nil {
		return false, err
	}
	repo.Worktree = worktree
	return work.IsUnmerged(ctx, repo)
}

func (w *Worker) findRepo(ctx context.Context, dir string) (git.Worktree, error) {
	dir, err := w.localRepo(ctx, dir)
	if err != nil {
		return git.Worktree{}, err
	}
	repo, inGit, err := git.Describe(ctx, dir)
	if err == nil && !inGit {
		if err := gitcmd.RequireInstalled(ctx); err != nil {
			return repo, err
		}
		err = api.Invalid(api.CodeNotARepo, "%s is not in a git repository", dir).WithHint("check the path, or run `git init` there")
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
