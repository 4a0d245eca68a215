// Package create makes the worktrees that sessions run in, and recreates one whose folder was deleted. It runs in
// the worker.
//
// Start with [Worktree], which takes the result of git.Plan or [PlanFork]. Every function can be called again after
// the process was killed halfway.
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

const (
	codeBranchExists  = "branch_exists"
	codeBranchMissing = "branch_missing"
)

// purpose says whether a worktree is created for the first time or restored. Only a first creation makes the branch
// and writes a fork's files.
type purpose int

const (
	firstTime purpose = iota
	restoring
)

// Worktree makes the session's branch and checks it out. It then copies the ignored files that toCopy lists from the
// user's checkout. The notices tell the user what the worktree lacks. A failure leaves nothing behind, and a
// worktree that is already complete is left as it is.
func Worktree(ctx context.Context, w git.Worktree, toCopy []string) (notices []string, err error) {
	if !w.Owned {
		return nil, nil
	}
	var (
		listing  sync.WaitGroup
		envFiles []string
	)
	listing.Go(func() { envFiles = ignoredEnvFiles(ctx, w) })
	_, notices, err = ensureWorktree(ctx, w, toCopy, firstTime)
	listing.Wait()
	if err != nil {
		undoBranch(context.WithoutCancel(ctx), w)
		return nil, gitcmd.Explain(err, "make a worktree in "+w.Repo)
	}
	return append(notices, missingFileNotices(w, envFiles)...), nil
}

// Restore recreates the worktree with the files of its last checkpoint, if its folder was deleted. It reports whether
// it recreated the worktree.
func Restore(ctx context.Context, w git.Worktree, toCopy []string) (remade bool, err error) {
	if !w.Owned {
		if git.RequireFolder(w.Path) != nil {
			return false, w.MissingError()
		}
		return false, nil
	}
	remade, err = checkpoint.WithRecovery(ctx, w, func() (bool, error) {
		remade, _, err := ensureWorktree(ctx, w, toCopy, restoring)
		return remade, err
	})
	return remade && err == nil, gitcmd.Explain(err, "restore the worktree "+w.Path)
}

// ensureWorktree completes the worktree from whatever state it is in, and reports whether it had to make the folder.
func ensureWorktree(ctx context.Context, w git.Worktree, toCopy []string, why purpose) (made bool, notices []string, err error) {
	s, err := w.DiscardIncomplete(ctx)
	switch {
	case err != nil:
		return false, nil, err
	case s.Folder == git.FolderOwned:
		// The user's settings and keys may have changed since the worktree was made.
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
	if why == firstTime {
		err = makeBranch(ctx, w)
	} else {
		err = requireBranch(ctx, w)
	}
	if err != nil {
		return false, nil, err
	}
	notices, err = checkOut(ctx, w, toCopy, why)
	if err != nil {
		_, undoErr := w.DiscardIncomplete(context.WithoutCancel(ctx))
		return false, nil, errors.Join(err, undoErr)
	}
	return true, notices, nil
}

// makeBranch creates the session's branch, unless an earlier try has created it. It uses update-ref, which writes
// Worktree.Stamp to the reflog in the same step. That command also sets no upstream, so it does not need to lock the
// config.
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

// undoBranch deletes the branch after a failed creation. If the deletion fails too, the branch is deleted when the
// session is removed.
func undoBranch(ctx context.Context, w git.Worktree) {
	runner := gitcmd.InRepo(w.CommonDir)
	if tip, _ := runner.Resolve(ctx, w.BranchRef()); tip == w.BranchStart() && w.OwnsBranch(ctx, runner) {
		_ = w.DeleteBranch(ctx, w.CommonDir)
	}
}

// LeftBranch reports whether a failed call of Worktree left its branch behind, as can happen on a full disk.
func LeftBranch(ctx context.Context, w git.Worktree) bool {
	return w.OwnsBranch(ctx, gitcmd.InRepo(w.CommonDir))
}

// checkOut adds the worktree and then marks it as complete, by renaming its lock file.
func checkOut(ctx context.Context, w git.Worktree, toCopy []string, why purpose) ([]string, error) {
	gitDir, notices, err := addWorktree(ctx, w, toCopy, w.Branch)
	if err == nil && why == firstTime {
		err = checkpoint.RestoreForkFiles(ctx, w, gitDir)
	}
	if err != nil {
		return nil, err
	}
	return notices, os.Rename(filepath.Join(gitDir, git.LockFile), filepath.Join(gitDir, git.StampFile))
}

// addWorktree registers a locked worktree at start, and checks out its files. These are two git commands. That way
// only the quick command needs git.WithRegistryLock. The slow command is a direct child of this process, and so stops
// when this process ends.
func addWorktree(ctx context.Context, w git.Worktree, toCopy []string, start ...string) (gitDir string, notices []string, err error) {
	if err := os.MkdirAll(filepath.Dir(w.Path), 0o700); err != nil {
		return "", nil, err
	}
	args := []string{"worktree", "add", "--quiet", "--no-checkout", "--lock", "--reason", w.Stamp(), w.Path}
	err = git.WithRegistryLock(ctx, w.CommonDir, func(runner gitcmd.Runner) error {
		return runner.Run(ctx, append(args, start...)...)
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
	notices, err = copyIgnored(ctx, w, runner, gitDir, toCopy, hooksDir)
	return gitDir, notices, err
}

// recreateFolder makes a new folder for an existing registration, which still has the worktree's HEAD, its index and
// any rebase under way.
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
