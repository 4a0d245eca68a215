package git

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/git/internal/layout"
)

// locateProject is like locate, but also accepts a folder of the project that is in no checkout, such as the one
// that holds a bare repository and its worktrees.
func locateProject(ctx context.Context, dir, base string) (Worktree, error) {
	gitDir := filepath.Join(dir, layout.BareFolder)
	if !layout.IsRepoOrRegistration(gitDir) {
		w, err := locate(ctx, dir, base)
		if !api.HasCode(err, codeNotARepo) {
			return w, err
		}
		gitDir, _ = gitcmd.InDir(dir).Text(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
		if !layout.IsRepoOrRegistration(gitDir) {
			return w, err
		}
	}
	commonDir, err := filepath.EvalSymlinks(gitDir)
	if err != nil {
		return Worktree{}, err
	}
	if w, err := locate(ctx, mainCheckout(ctx, commonDir), base); err == nil && w.CommonDir == commonDir {
		return w, nil
	}
	if primary := primaryWorktree(commonDir); primary != "" {
		return locate(ctx, primary, base)
	}
	w := Worktree{Repo: layout.ProjectFolder(commonDir), MainRepo: layout.ProjectFolder(commonDir), GitDir: commonDir, CommonDir: commonDir}
	names, err := gitcmd.InRepo(commonDir).Lines(ctx, "rev-parse", base+"^{commit}", "--symbolic-full-name", base, "--")
	if err == nil {
		w.setBase(base, names)
	}
	return w, ctx.Err()
}

// locate finds the checkout that contains dir, and resolves base in it, with one git command. BaseCommit is empty if
// base names no commit.
func locate(ctx context.Context, dir, base string) (Worktree, error) {
	out, err := gitcmd.InDir(dir).Lines(ctx, "rev-parse", "--path-format=absolute",
		"--show-toplevel", "--git-dir", "--git-common-dir", base+"^{commit}", "--symbolic-full-name", base, "--")
	failure, failed := errors.AsType[*gitcmd.Error](err)
	if err != nil && !failed {
		return Worktree{}, err
	}
	// Git prints the three folders before it resolves base, so they are there even if that fails.
	if len(out) < 3 || !filepath.IsAbs(out[1]) || !filepath.IsAbs(out[2]) {
		return Worktree{}, notARepo(dir, failure)
	}
	w := Worktree{Repo: out[0], MainRepo: out[0], GitDir: out[1], CommonDir: out[2], Subdir: subdirOf(out[0], dir)}
	if w.GitDir != w.CommonDir {
		w.MainRepo = mainCheckout(ctx, w.CommonDir)
	}
	if !failed {
		w.setBase(base, out[3:])
	}
	return w, nil
}

// setBase sets BaseCommit and BaseRef from what rev-parse printed for base: its commit, and then its full name.
func (w *Worktree) setBase(base string, names []string) {
	if len(names) < 2 || !gitcmd.IsObjectID(names[0]) || strings.Contains(base, "..") {
		return
	}
	w.BaseCommit = names[0]
	if strings.HasPrefix(names[1], "refs/heads/") || strings.HasPrefix(names[1], "refs/remotes/") {
		w.BaseRef = names[1]
	}
}

// mainCheckout returns the folder by which users know a repository. A submodule's git folder is not inside its
// checkout, so the checkout is read from core.worktree.
func mainCheckout(ctx context.Context, commonDir string) string {
	folder := layout.ProjectFolder(commonDir)
	if folder != commonDir {
		return folder
	}
	// The command fails if the key is not set.
	if top, _ := gitcmd.InRepo(commonDir).Text(ctx, "config", "--local", "core.worktree"); top != "" {
		return fsutil.Resolve(commonDir, top)
	}
	return folder
}

// subdirOf returns dir relative to the top of its checkout, or "" for the top itself.
func subdirOf(top, dir string) string {
	resolved, _ := filepath.EvalSymlinks(dir) // The folder exists, because git has just run in it.
	subdir, err := filepath.Rel(top, resolved)
	if err != nil || subdir == "." || !filepath.IsLocal(subdir) {
		return ""
	}
	return subdir
}

func notARepo(dir string, failure *gitcmd.Error) error {
	switch {
	case failure == nil:
		return api.Invalid(codeNotARepo, "can't make out where the repository of %q is", dir).
			WithHint("Andon needs git 2.38 or newer, and a path with no line break in it")
	case strings.Contains(failure.Stderr, "not a git repository"):
		return api.Invalid(codeNotARepo, "%s is not a git repository", dir).
			WithHint("run `git init` and commit something, or " + noWorktreeHint)
	default:
		return api.Invalid(codeNotARepo, "%s is not a checkout that git can use: %v", dir, failure).
			WithHint("choose a folder where `git status` works, or " + noWorktreeHint)
	}
}
