package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/andon/andon/api"
)

// Create makes the branch and checks it out, then copies the listed ignored files
// from the user's checkout. The notices say what the worktree lacks. A failure leaves nothing
// behind, and a worktree that is already whole is left as it is.
func (w Worktree) Create(ctx context.Context, toCopy []string) (notices []string, err error) {
	if !w.Owned {
		return nil, nil
	}
	var (
		listing  sync.WaitGroup
		envFiles []string
	)
	listing.Go(func() { envFiles = w.ignoredEnvFiles(ctx) })
	_, notices, err = w.ensure(ctx, toCopy, true)
	listing.Wait()
	if err != nil {
		w.undoBranch(context.WithoutCancel(ctx))
		return nil, explain(err, "make a worktree in "+w.Repo)
	}
	return append(notices, w.shortcomings(envFiles)...), nil
}

// Restore checks the worktree out again if its folder was deleted.
func (w Worktree) Restore(ctx context.Context, toCopy []string) (remade bool, err error) {
	if !w.Owned {
		if requireFolder(w.Path) != nil {
			return false, w.missing()
		}
		return false, nil
	}
	remade, err = w.withRecovery(ctx, func() (bool, error) {
		remade, _, err := w.ensure(ctx, toCopy, false)
		return remade, err
	})
	return remade && err == nil, explain(err, "restore the worktree "+w.Path)
}

// ensure brings the worktree from any state to whole. Only a fresh one may lack its branch.
func (w Worktree) ensure(ctx context.Context, toCopy []string, fresh bool) (made bool, notices []string, err error) {
	s, err := w.inspectWithoutHalfMade(ctx)
	switch {
	case err != nil:
		return false, nil, err
	case s.folder == ours:
		// The user's settings and keys may have changed since it was made.
		if _, err := w.configure(ctx, s.gitDir); err != nil {
			return false, nil, err
		}
		return false, nil, w.requireOwnFiles(ctx, s.gitDir)
	case s.folder == stranger:
		return false, nil, w.replaced()
	case s.folder == orphan || s.commonDir == "":
		return false, nil, w.repoMissing()
	case s.movedTo() != "":
		return false, nil, api.Conflict(codeWorktreeMissing, "the worktree was moved to %s", s.movedTo()).
			WithHint("move it back with `%s`, then resume the session", moveWorktreeCommand(s.movedTo(), w.Path))
	case s.gitDir != "":
		notices, err = w.refill(ctx, s.gitDir, toCopy)
		return true, notices, err
	}
	if fresh {
		err = w.makeBranch(ctx)
	} else {
		err = w.requireBranch(ctx)
	}
	if err != nil {
		return false, nil, err
	}
	notices, err = w.checkOut(ctx, toCopy, fresh)
	if err != nil {
		_, undoErr := w.inspectWithoutHalfMade(context.WithoutCancel(ctx))
		return false, nil, errors.Join(err, undoErr)
	}
	return true, notices, nil
}

// makeBranch uses update-ref because that sets no upstream, which would need the
// lock on the config, and stamps the reflog in the same step.
func (w Worktree) makeBranch(ctx context.Context) error {
	git := inRepo(w.CommonDir)
	err := git.run(ctx, "update-ref", "--create-reflog", "-m", w.stamp(), w.branchRef(), w.startCommit(), "")
	if err == nil || w.madeBranch(ctx, git) {
		return nil
	}
	if tip, _ := git.resolve(ctx, w.branchRef()); tip != "" {
		return api.Conflict(codeBranchExists, "a branch named %s already exists", w.Branch).
			WithHint("start a new session, which gets another name")
	}
	return err
}

func (w Worktree) madeBranch(ctx context.Context, git runner) bool {
	reasons, _ := git.lines(ctx, "log", "--walk-reflogs", "--format=%gs", w.branchRef(), "--")
	return slices.Contains(reasons, w.stamp())
}

func (w Worktree) requireBranch(ctx context.Context) error {
	tip, err := inRepo(w.CommonDir).resolve(ctx, w.branchRef())
	if err == nil && tip == "" {
		return api.Conflict(codeBranchMissing, "the session's folder and its branch %s are both gone", w.Branch).
			WithHint("run `git branch %s COMMIT` to choose where it goes on, or start a new session", w.Branch)
	}
	return err
}

// undoBranch deletes the branch of a failed creation. If it can't, Remove will.
func (w Worktree) undoBranch(ctx context.Context) {
	git := inRepo(w.CommonDir)
	if tip, _ := git.resolve(ctx, w.branchRef()); tip == w.startCommit() && w.madeBranch(ctx, git) {
		_ = w.deleteBranch(ctx, w.CommonDir)
	}
}

// LeftBranch reports whether a Create that failed could not delete its branch again, as on a full disk.
func (w Worktree) LeftBranch(ctx context.Context) bool { return w.madeBranch(ctx, inRepo(w.CommonDir)) }

// deleteBranch is refused by git while any worktree has the branch checked out.
func (w Worktree) deleteBranch(ctx context.Context, commonDir string) error {
	return changeRegistry(ctx, commonDir, func(git runner) error {
		return git.run(ctx, "branch", "--quiet", "-D", w.Branch)
	})
}

func (w Worktree) checkOut(ctx context.Context, toCopy []string, fresh bool) ([]string, error) {
	gitDir, notices, err := w.fill(ctx, toCopy, w.Branch)
	if err == nil && fresh {
		err = w.layStartFiles(ctx, gitDir)
	}
	if err != nil {
		return nil, err
	}
	return notices, os.Rename(filepath.Join(gitDir, lockFile), filepath.Join(gitDir, stampFile))
}

// fill registers the worktree, locked, and fills it in two steps, so that only
// the short one waits for other creations, and the long one is our own child.
func (w Worktree) fill(ctx context.Context, ignored []string, start ...string) (gitDir string, notices []string, err error) {
	if err := os.MkdirAll(filepath.Dir(w.Path), 0o700); err != nil {
		return "", nil, err
	}
	err = changeRegistry(ctx, w.CommonDir, func(git runner) error {
		return git.run(ctx, append([]string{"worktree", "add", "--quiet", "--no-checkout", "--lock", "--reason", w.stamp(), w.Path}, start...)...)
	})
	if err != nil {
		return "", nil, err
	}
	gitDir = gitDirOf(w.Path)
	if w.Distrusted {
		if err := distrust(ctx, gitDir); err != nil {
			return "", nil, err
		}
	}
	hooksDir, err := w.configure(ctx, gitDir)
	if err != nil {
		return "", nil, err
	}
	if err := w.requireOwnFiles(ctx, gitDir); err != nil {
		return "", nil, err
	}
	git := inCheckout(w.Path, gitDir)
	if err := git.run(ctx, "read-tree", "-u", "--reset", "HEAD"); err != nil {
		return "", nil, err
	}
	notices, err = w.copyIgnored(ctx, git, gitDir, ignored, hooksDir)
	return gitDir, notices, err
}

// refill makes a new folder for the old registration, which still has the
// worktree's HEAD, what was staged, and any rebase under way.
func (w Worktree) refill(ctx context.Context, gitDir string, toCopy []string) (notices []string, err error) {
	dir := w.aside()
	if err := deleteTree(dir); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, deleteTree(dir)) }()
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(dir, ".git"), []byte("gitdir: "+gitDir+"\n"), 0o666); err != nil {
		return nil, err
	}
	hooksDir, err := w.configure(ctx, gitDir)
	if err != nil {
		return nil, err
	}
	git := inCheckout(dir, gitDir)
	if err := git.run(ctx, "checkout-index", "--all"); err != nil {
		return nil, err
	}
	notices, err = w.copyIgnored(ctx, git, gitDir, toCopy, hooksDir)
	if err != nil {
		return nil, err
	}
	return notices, os.Rename(dir, w.Path)
}

// inspectWithoutHalfMade first deletes what an interrupted creation left. git
// can't do that for us: it dies on a registration that is only half written.
func (w Worktree) inspectWithoutHalfMade(ctx context.Context) (site, error) {
	s, err := w.inspect()
	if err != nil || !s.halfMade {
		return s, err
	}
	if err := deleteTree(w.aside()); err != nil {
		return s, err
	}
	if s.folder == ours || s.folder == stranger && isHollow(w.Path) {
		if err := errors.Join(os.Rename(w.Path, w.aside()), deleteTree(w.aside())); err != nil {
			return s, err
		}
	}
	if err := changeRegistry(ctx, s.commonDir, func(runner) error { return deleteRegistration(s.gitDir) }); err != nil {
		return s, err
	}
	return w.inspect()
}

// isHollow reports whether git has made the folder, but not yet written its .git file.
func isHollow(dir string) bool {
	info, err := os.Lstat(dir)
	if err != nil || !info.IsDir() {
		return false
	}
	entries, err := os.ReadDir(dir)
	return err == nil && (len(entries) == 0 ||
		len(entries) == 1 && entries[0].Name() == ".git" && entries[0].Type().IsRegular() && gitDirOf(dir) == "")
}

// deleteRegistration takes the stamp last, so that a second try still knows it for ours.
func deleteRegistration(gitDir string) error {
	entries, err := os.ReadDir(gitDir)
	for _, entry := range entries {
		if entry.Name() != lockFile {
			err = errors.Join(err, os.RemoveAll(filepath.Join(gitDir, entry.Name())))
		}
	}
	if err != nil {
		return err
	}
	return os.RemoveAll(gitDir)
}
