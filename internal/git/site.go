package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/andon/andon/internal/lib/keylock"
)

// A worktree's registration is its git folder, .git/worktrees/NAME. Ours is born
// locked, with our stamp as the reason. Renaming the lock file to stampFile
// finishes the creation in one step.
const (
	lockFile  = "locked"
	stampFile = "andon"
)

// occupant is what stands at a worktree's path.
type occupant int

const (
	nothing  occupant = iota
	ours              // the folder that we made
	orphan            // a worktree whose repository is gone
	stranger          // anything else
)

// site is what exists of a worktree just now.
type site struct {
	folder    occupant
	gitDir    string // our registration; empty if there is none
	commonDir string // empty if the repository is gone
	halfMade  bool   // no session has worked here yet
}

// inspect reads the disk, and runs no git.
func (w Worktree) inspect() (site, error) {
	var s site
	info, err := os.Lstat(w.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return s, err
	}
	if err == nil {
		s.folder = stranger
	}
	if err == nil && info.IsDir() {
		switch link := gitDirOf(w.Path); {
		case link == "":
		case w.stamped(link, stampFile) && sameFile(checkoutOf(link), w.Path):
			// The link wins over CommonDir: the repository may have been moved and repaired.
			return site{folder: ours, gitDir: link, commonDir: filepath.Dir(filepath.Dir(link))}, nil
		case w.stamped(link, lockFile):
			s.folder = ours
		case !exists(link) && strings.HasPrefix(filepath.Base(link), w.ID):
			s.folder = orphan
		}
	}

	if !exists(filepath.Join(w.CommonDir, "HEAD")) {
		return s, nil
	}
	s.commonDir = w.CommonDir
	registrations, err := os.ReadDir(filepath.Join(w.CommonDir, "worktrees"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return s, err
	}
	for _, entry := range registrations {
		dir := filepath.Join(w.CommonDir, "worktrees", entry.Name())
		if strings.HasPrefix(entry.Name(), w.ID) && (w.stamped(dir, stampFile) || w.stamped(dir, lockFile)) {
			s.gitDir, s.halfMade = dir, !w.stamped(dir, stampFile)
		}
	}
	return s, nil
}

// movedTo gives the folder that uses our registration, if the user has moved the worktree.
func (s site) movedTo() string {
	if s.folder == ours || s.gitDir == "" {
		return ""
	}
	if top := checkoutOf(s.gitDir); top != "" && sameFile(gitDirOf(top), s.gitDir) {
		return top
	}
	return ""
}

func (w Worktree) stamped(gitDir, file string) bool {
	return readLine(filepath.Join(gitDir, file)) == w.stamp()
}

// gitDirOf follows the .git file of a linked worktree or a submodule.
func gitDirOf(top string) string {
	link, ok := strings.CutPrefix(readLine(filepath.Join(top, ".git")), "gitdir: ")
	if !ok {
		return ""
	}
	return absoluteFrom(top, link)
}

// checkoutOf follows a registration back to its folder.
func checkoutOf(gitDir string) string {
	link := readLine(filepath.Join(gitDir, "gitdir"))
	if link == "" {
		return ""
	}
	return filepath.Dir(absoluteFrom(gitDir, link))
}

// registries has a lock for each repository. A git that lists worktrees dies on
// a registration that another git is in the middle of writing.
var registries keylock.Locks[string]

func changeRegistry(ctx context.Context, commonDir string, change func(runner) error) error {
	unlock, err := registries.Lock(ctx, commonDir)
	if err != nil {
		return err
	}
	defer unlock()
	return change(inRepo(commonDir))
}
