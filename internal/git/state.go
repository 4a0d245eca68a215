package git

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/git/internal/layout"
)

// These files are in a worktree's registration. Andon creates a worktree locked, with Worktree.Stamp as the reason in
// LockFile. Renaming that file to StampFile marks the worktree as complete, in one atomic step.
const (
	LockFile  = "locked"
	StampFile = "andon"
)

// FolderState says what is at a worktree's path.
type FolderState int

// The states of a worktree's folder.
const (
	FolderMissing  FolderState = iota
	FolderOwned                // the folder that Andon made
	FolderOrphaned             // a worktree whose repository is gone
	FolderForeign              // anything else
)

// State is what exists of a worktree on disk.
type State struct {
	Folder     FolderState
	GitDir     string // the worktree's registration; empty if there is none
	CommonDir  string // empty if the repository is gone
	Incomplete bool   // the creation has not finished, so no agent has worked here
}

// Inspect returns what exists of the worktree. It only reads files, and runs no git command.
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
			// Trust the folder's .git file over w.CommonDir, because the repository may have been moved and
			// repaired.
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
			s.GitDir = dir
			s.Incomplete = !w.hasStamp(dir, StampFile)
		}
	}
	return s, nil
}

// MovedTo returns the worktree's new folder if the user has moved it, and otherwise "".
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

// RequireCheckout returns the top of the session's checkout and its state, or a problem that says why there is no
// usable checkout.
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
