package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/git/internal/layout"
	"github.com/andon/andon/internal/lib/keylock"
)

// registryLocks has a lock for each repository, by its common git folder.
var registryLocks keylock.Locks[string]

// WithRegistryLock calls change while it holds this process's lock on a repository's list of worktrees. Every git
// command that changes or reads that list needs the lock, because git fails on a registration that another git is
// still writing.
func WithRegistryLock(ctx context.Context, commonDir string, change func(gitcmd.Runner) error) error {
	unlock, err := registryLocks.Lock(ctx, commonDir)
	if err != nil {
		return err
	}
	defer unlock()
	return change(gitcmd.InRepo(commonDir))
}

// DiscardIncomplete deletes whatever an interrupted creation has left, and then returns the worktree's state. Git
// can't do this cleanup, because it fails on a half-written registration.
func (w Worktree) DiscardIncomplete(ctx context.Context) (State, error) {
	s, err := w.Inspect()
	if err != nil || !s.Incomplete {
		return s, err
	}
	if err := fsutil.DeleteTree(w.PartialDir()); err != nil {
		return s, err
	}
	if s.Folder == FolderOwned || s.Folder == FolderForeign && isEmptyCheckout(w.Path) {
		if err := errors.Join(os.Rename(w.Path, w.PartialDir()), fsutil.DeleteTree(w.PartialDir())); err != nil {
			return s, err
		}
	}
	if err := WithRegistryLock(ctx, s.CommonDir, func(gitcmd.Runner) error { return DeleteRegistration(s.GitDir) }); err != nil {
		return s, err
	}
	return w.Inspect()
}

// isEmptyCheckout reports whether git has made the folder, but not yet written its .git file.
func isEmptyCheckout(dir string) bool {
	info, err := os.Lstat(dir)
	if err != nil || !info.IsDir() {
		return false
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return false
	}
	if len(entries) == 0 {
		return true
	}
	return len(entries) == 1 && entries[0].Name() == ".git" && entries[0].Type().IsRegular() && layout.GitDirOf(dir) == ""
}

// DeleteRegistration deletes a registration. It deletes LockFile last, so that a second try can still see the stamp
// in it.
func DeleteRegistration(gitDir string) error {
	entries, err := os.ReadDir(gitDir)
	for _, entry := range entries {
		if entry.Name() != LockFile {
			err = errors.Join(err, os.RemoveAll(filepath.Join(gitDir, entry.Name())))
		}
	}
	if err != nil {
		return err
	}
	return os.RemoveAll(gitDir)
}
