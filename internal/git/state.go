package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/git/internal/layout"
	"github.com/andon/andon/internal/lib/keylock"
)

// A worktree's registration is its git folder, .git/worktrees/NAME. Ours is born
// locked, with our stamp as the reason. Renaming the lock file to stampFile
// finishes the creation in one step.
const (
	LockFile  = "locked"
	StampFile = "andon"
)

// FolderState is what stands at a worktree's path.
type FolderState int

const (
	FolderMissing  FolderState = iota
	FolderOwned                // the folder that we made
	FolderOrphaned             // a worktree whose repository is gone
	FolderForeign              // anything else
)

// State is what exists of a worktree just now.
type State struct {
	Folder     FolderState
	GitDir     string // our registration; empty if there is none
	CommonDir  string // empty if the repository is gone
	Incomplete bool   // no session has worked here yet
}

// Inspect reads the disk, and runs no git.
func (w Worktree) Inspect() (State, error) {
	var s State
	info, err := os.Lstat(w.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return s, err
	}
	if err == nil {
		s.Folder = FolderForeign
	}
	if err == nil && info.IsDir() {
		switch link := layout.GitDirOf(w.Path); {
		case link == "":
		case w.hasStamp(link, StampFile) && fsutil.SameFile(layout.CheckoutOf(link), w.Path):
			// The link wins over CommonDir: the repository may have been moved and repaired.
			return State{Folder: FolderOwned, GitDir: link, CommonDir: filepath.Dir(filepath.Dir(link))}, nil
		case w.hasStamp(link, LockFile):
			s.Folder = FolderOwned
		case !fsutil.Exists(link) && strings.HasPrefix(filepath.Base(link), w.ID):
			s.Folder = FolderOrphaned
		}
	}

	if !fsutil.Exists(filepath.Join(w.CommonDir, "HEAD")) {
		return s, nil
	}
	s.CommonDir = w.CommonDir
	registrations, err := os.ReadDir(filepath.Join(w.CommonDir, "worktrees"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return s, err
	}
	for _, entry := range registrations {
		dir := filepath.Join(w.CommonDir, "worktrees", entry.Name())
		if strings.HasPrefix(entry.Name(), w.ID) && (w.hasStamp(dir, StampFile) || w.hasStamp(dir, LockFile)) {
			s.GitDir, s.Incomplete = dir, !w.hasStamp(dir, StampFile)
		}
	}
	return s, nil
}

// MovedTo gives the folder that uses our registration, if the user has moved the worktree.
func (s State) MovedTo() string {
	if s.Folder == FolderOwned || s.GitDir == "" {
		return ""
	}
	if top := layout.CheckoutOf(s.GitDir); top != "" && fsutil.SameFile(layout.GitDirOf(top), s.GitDir) {
		return top
	}
	return ""
}

func (w Worktree) hasStamp(gitDir, file string) bool {
	return fsutil.ReadLine(filepath.Join(gitDir, file)) == w.Stamp()
}

// registryLocks has a lock for each repository. A git that lists worktrees dies on
// a registration that another git is in the middle of writing.
var registryLocks keylock.Locks[string]

func WithRegistryLock(ctx context.Context, commonDir string, change func(gitcmd.Runner) error) error {
	unlock, err := registryLocks.Lock(ctx, commonDir)
	if err != nil {
		return err
	}
	defer unlock()
	return change(gitcmd.InRepo(commonDir))
}

// DiscardIncomplete first deletes what an interrupted creation left. git
// can't do that for us: it dies on a registration that is only half written.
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
	return err == nil && (len(entries) == 0 ||
		len(entries) == 1 && entries[0].Name() == ".git" && entries[0].Type().IsRegular() && layout.GitDirOf(dir) == "")
}

// DeleteRegistration takes the stamp last, so that a second try still knows it for ours.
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

// RequireCheckout finds the files to look at, or says why there are none.
func (w Worktree) RequireCheckout() (top string, s State, err error) {
	if !w.Owned {
		switch {
		case !fsutil.Exists(w.Path):
			return "", s, w.MissingError()
		case !fsutil.Exists(w.GitDir):
			return "", s, w.RepoMissingError()
		}
		return w.Repo, State{GitDir: w.GitDir, CommonDir: w.CommonDir}, nil
	}
	s, err = w.Inspect()
	switch {
	case err != nil:
		return "", s, err
	case s.Folder == FolderMissing || s.Incomplete:
		return "", s, w.MissingError()
	case s.Folder == FolderForeign:
		return "", s, w.ReplacedError()
	case s.Folder == FolderOrphaned || s.GitDir == "":
		return "", s, w.RepoMissingError()
	}
	return w.Path, s, nil
}
