package session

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
)

// FindRepo describes the checkout that contains a folder, or the worker's clone of a git URL.
func (m *Machine) FindRepo(ctx context.Context, folderOrURL string) (git.Worktree, error) {
	dir, err := m.localFolder(ctx, folderOrURL)
	if err != nil {
		return git.Worktree{}, err
	}
	repo, inGit, err := git.Describe(ctx, dir)
	if err != nil || inGit {
		return repo, err
	}
	if err := gitcmd.RequireInstalled(ctx); err != nil {
		return repo, err
	}
	return repo, api.Invalid(api.CodeNotARepo, "%s is not in a git repository", dir).WithHint("check the path, or run `git init` there")
}

// WorktreeRequest finds the repo and the base for a new session's worktree. It leaves both empty
// for a fork, which uses the repo and the base of its origin.
func (m *Machine) WorktreeRequest(ctx context.Context, s *Session, created api.SessionCreated) (request git.Request, err error) {
	request = git.Request{
		ID:      s.ID,
		Race:    created.Race,
		Root:    filepath.Join(m.DataDir, "worktrees"),
		Scratch: filepath.Join(s.Dir, "git"),
	}
	if created.Fork != nil {
		return request, nil
	}
	request.Dir, err = m.localFolder(ctx, created.Repo)
	if err != nil {
		return request, err
	}
	request.Base, err = clone.BaseIn(ctx, request.Dir, created.Base)
	return request, err
}

// localFolder returns the folder of a repo that a user named. For a git URL, it
// fetches into the worker's one clone of that URL, and returns the clone.
func (m *Machine) localFolder(ctx context.Context, folderOrURL string) (string, error) {
	if api.IsGitURL(folderOrURL) {
		return clone.Ensure(ctx, filepath.Join(m.DataDir, "clones"), folderOrURL)
	}
	return expandHome(folderOrURL)
}

func expandHome(dir string) (string, error) {
	rest, ok := strings.CutPrefix(dir+"/", "~/")
	if !ok {
		return dir, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, rest), err
}

// RepoSettings returns the config's entry for a checkout's repository, or the zero Repo. The entry
// may name any checkout of that repository, or the place that the repository was moved from.
func RepoSettings(settings config.Config, checkout git.Worktree) config.Repo {
	paths := []string{checkout.RepoName(), checkout.MainRepo}
	for _, entry := range settings.Repos {
		if checkout.SharesRepoWith(entry.Path) {
			paths = append(paths, entry.Path)
		}
	}
	return settings.Repo(append(paths, checkout.FormerRepo, checkout.FormerMainRepo)...)
}
