package create

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/checkpoint"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/git/internal/layout"
)

// Worktree makes the branch and checks it out, then copies the listed ignored files
// from the user's checkout. The notices say what the worktree lacks. A failure leaves nothing
// behind, and a worktree that is already whole is left as it is.
func Worktree(ctx context.Context, w git.Worktree, toCopy []string) (notices []string, err error) {
	if !w.Owned {
		return nil, nil
	}
	var (
		listing  sync.WaitGroup
		envFiles []string
	)
	listing.Go(func() { envFiles = ignoredEnvFiles(ctx, w) })
	_, notices, err = ensure(ctx, w, toCopy, true)
	listing.Wait()
	if err != nil {
		undoBranch(context.WithoutCancel(ctx), w)
		return nil, gitcmd.Explain(err, "make a worktree in "+w.Repo)
	}
	return append(notices, missingFileNotices(w, envFiles)...), nil
}

// Restore checks the worktree out again if its folder was deleted.
func Restore(ctx context.Context, w git.Worktree, toCopy []string) (remade bool, err error) {
	if !w.Owned {
		if git.RequireFolder(w.Path) != nil {
			return false, w.MissingError()
		}
		return false, nil
	}
	remade, err = checkpoint.WithRecovery(ctx, w, func() (bool, error) {
		remade, _, err := ensure(ctx, w, toCopy, false)
		return remade, err
	})
	return remade && err == nil, gitcmd.Explain(err, "restore the worktree "+w.Path)
}

// ensure brings the worktree from any state to whole. Only a fresh one may lack its branch.
func ensure(ctx context.Context, w git.Worktree, toCopy []string, fresh bool) (made bool, notices []string, err error) {
	s, err := w.DiscardIncomplete(ctx)
	switch {
	case err != nil:
		return false, nil, err
	case s.Folder == git.FolderOwned:
		// The user's settings and keys may have changed since it was made.
		if _, err := configure(ctx, w, s.GitDir); err != nil {
			return false, nil, err
		}
		return false, nil, requireOwnFiles(ctx, w, s.GitDir)
	case s.Folder == git.FolderForeign:
		return false, nil, w.ReplacedError()
	case s.Folder == git.FolderOrphaned || s.CommonDir == "":
		return false, nil, w.RepoMissingError()
	case s.MovedTo() != "":
		return false, nil, api.Conflict(git.CodeWorktreeMissing, "the worktree was moved to %s", s.MovedTo()).
			WithHint("move it back with `%s`, then resume the session", git.MoveWorktreeCommand(s.MovedTo(), w.Path))
	case s.GitDir != "":
		notices, err = recreateFolder(ctx, w, s.GitDir, toCopy)
		return true, notices, err
	}
	if fresh {
		err = makeBranch(ctx, w)
	} else {
		err = requireBranch(ctx, w)
	}
	if err != nil {
		return false, nil, err
	}
	notices, err = checkOut(ctx, w, toCopy, fresh)
	if err != nil {
		_, undoErr := w.DiscardIncomplete(context.WithoutCancel(ctx))
		return false, nil, errors.Join(err, undoErr)
	}
	return true, notices, nil
}

// makeBranch uses update-ref because that sets no upstream, which would need the
// lock on the config, and stamps the reflog in the same step.
func makeBranch(ctx context.Context, w git.Worktree) error {
	runner := gitcmd.InRepo(w.CommonDir)
	err := runner.Run(ctx, "update-ref", "--create-reflog", "-m", w.Stamp(), w.BranchRef(), w.BranchStart(), "")
	if err == nil || w.OwnsBranch(ctx, runner) {
		return nil
	}
	if tip, _ := runner.Resolve(ctx, w.BranchRef()); tip != "" {
		return api.Conflict(codeBranchExists, "a branch named %s already exists", w.Branch).
			WithHint("start a new session, which gets another name")
	}
	return err
}

func requireBranch(ctx context.Context, w git.Worktree) error {
	tip, err := gitcmd.InRepo(w.CommonDir).Resolve(ctx, w.BranchRef())
	if err == nil && tip == "" {
		return api.Conflict(codeBranchMissing, "the session's folder and its branch %s are both gone", w.Branch).
			WithHint("run `git branch %s COMMIT` to choose where it goes on, or start a new session", w.Branch)
	}
	return err
}

// undoBranch deletes the branch of a failed creation. If it can't, Remove will.
func undoBranch(ctx context.Context, w git.Worktree) {
	runner := gitcmd.InRepo(w.CommonDir)
	if tip, _ := runner.Resolve(ctx, w.BranchRef()); tip == w.BranchStart() && w.OwnsBranch(ctx, runner) {
		_ = w.DeleteBranch(ctx, w.CommonDir)
	}
}

// LeftBranch reports whether a Create that failed could not delete its branch again, as on a full disk.
func LeftBranch(ctx context.Context, w git.Worktree) bool {
	return w.OwnsBranch(ctx, gitcmd.InRepo(w.CommonDir))
}

func checkOut(ctx context.Context, w git.Worktree, toCopy []string, fresh bool) ([]string, error) {
	gitDir, notices, err := addWorktree(ctx, w, toCopy, w.Branch)
	if err == nil && fresh {
		err = checkpoint.RestoreForkFiles(ctx, w, gitDir)
	}
	if err != nil {
		return nil, err
	}
	return notices, os.Rename(filepath.Join(gitDir, git.LockFile), filepath.Join(gitDir, git.StampFile))
}

// addWorktree registers the worktree, locked, and fills it in two steps, so that only
// the short one waits for other creations, and the long one is our own child.
func addWorktree(ctx context.Context, w git.Worktree, ignored []string, start ...string) (gitDir string, notices []string, err error) {
	if err := os.MkdirAll(filepath.Dir(w.Path), 0o700); err != nil {
		return "", nil, err
	}
	err = git.WithRegistryLock(ctx, w.CommonDir, func(runner gitcmd.Runner) error {
		return runner.Run(ctx, append([]string{"worktree", "add", "--quiet", "--no-checkout", "--lock", "--reason", w.Stamp(), w.Path}, start...)...)
	})
	if err != nil {
		return "", nil, err
	}
	gitDir = layout.GitDirOf(w.Path)
	if w.Distrusted {
		if err := git.DisableDrivers(ctx, gitDir); err != nil {
			return "", nil, err
		}
	}
	hooksDir, err := configure(ctx, w, gitDir)
	if err != nil {
		return "", nil, err
	}
	if err := requireOwnFiles(ctx, w, gitDir); err != nil {
		return "", nil, err
	}
	runner := gitcmd.InCheckout(w.Path, gitDir)
	if err := runner.Run(ctx, "read-tree", "-u", "--reset", "HEAD"); err != nil {
		return "", nil, err
	}
	notices, err = copyIgnored(ctx, w, runner, gitDir, ignored, hooksDir)
	return gitDir, notices, err
}

// recreateFolder makes a new folder for the old registration, which still has the
// worktree's HEAD, what was staged, and any rebase under way.
func recreateFolder(ctx context.Context, w git.Worktree, gitDir string, toCopy []string) (notices []string, err error) {
	dir := w.PartialDir()
	if err := fsutil.DeleteTree(dir); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, fsutil.DeleteTree(dir)) }()
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(dir, ".git"), []byte("gitdir: "+gitDir+"\n"), 0o666); err != nil {
		return nil, err
	}
	hooksDir, err := configure(ctx, w, gitDir)
	if err != nil {
		return nil, err
	}
	runner := gitcmd.InCheckout(dir, gitDir)
	if err := runner.Run(ctx, "checkout-index", "--all"); err != nil {
		return nil, err
	}
	notices, err = copyIgnored(ctx, w, runner, gitDir, toCopy, hooksDir)
	if err != nil {
		return nil, err
	}
	return notices, os.Rename(dir, w.Path)
}

const (
	codeBranchExists  = "branch_exists"
	codeBranchMissing = "branch_missing"
)
