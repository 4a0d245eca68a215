package remove

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/git/internal/strutil"
)

// A session's folder in the trash has these subfolders: {ignored,kept}/{files,modules} and
// kept/{staged,checkpoints}.
const (
	ignoredDir = "ignored" // deleted after ignoredLifetime
	keptDir    = "kept"    // never deleted
	filesDir   = "files"   // laid out as the worktree was
	modulesDir = "modules" // the repositories of submodules, as git names their folder

	// These have files that look like secrets, which no ref may hold.
	stagedDir      = "staged"      // as they were in the index
	checkpointsDir = "checkpoints" // as they were in each kept ref

	ignoredLifetime = 14 * 24 * time.Hour
)

// saveToTrashRef commits the files under the session's trash ref. As in a stash, the first parent is HEAD and the
// second is the index. Further parents keep the dangling commits and an earlier save reachable.
func saveToTrashRef(ctx context.Context, w git.Worktree, f *findings) error {
	earlier, err := f.git.Resolve(ctx, w.TrashRef())
	if err != nil {
		return err
	}
	files := f.tree
	if earlier != "" && !f.onDisk {
		files = earlier // An interrupted removal saved the files, and then deleted the folder.
	}
	var staged string
	if f.stagedTree != "" {
		staged, err = gitcmd.CommitTree(ctx, f.git, f.stagedTree, "What was staged on "+w.Branch, f.head)
		if err != nil {
			return err
		}
	}
	parents := slices.Concat([]string{f.head, staged}, f.danglingCommits, []string{earlier})
	saved, err := gitcmd.CommitTree(ctx, f.git, files, "Unsaved work from "+w.Branch, parents...)
	if err != nil {
		return err
	}
	return f.git.Run(ctx, "update-ref", "--create-reflog", "-m", "removed by Andon", w.TrashRef(), saved, earlier)
}

// trashFolder is one session's folder in the trash. Files get there only by a rename, so each is always complete in
// one place or the other.
type trashFolder struct {
	dir   string
	moved []movedFile
	made  []string // the folders that were created, outermost first
}

type movedFile struct{ from, to string }

// describe adds what the folder holds to the result of a removal.
func (t *trashFolder) describe(removal *api.Removal) {
	if fsutil.Exists(t.dir) {
		removal.TrashDir = t.dir
	}
	if ignored := filepath.Join(t.dir, ignoredDir); fsutil.Exists(ignored) {
		removal.IgnoredDir = ignored
	}
	if kept := filepath.Join(t.dir, keptDir); fsutil.Exists(kept) {
		removal.KeptDir = kept
		removal.KeptPaths = strutil.Sample(keptPaths(kept))
	}
}

// keptPaths lists the files and the repositories below a folder.
func keptPaths(dir string) (paths []string) {
	_ = filepath.WalkDir(dir, func(file string, entry fs.DirEntry, err error) error {
		isRepo := fsutil.Exists(filepath.Join(file, ".git")) || isGitDir(file)
		if err == nil && entry.IsDir() && !isRepo {
			return nil
		}
		paths = append(paths, strings.TrimPrefix(file, dir+"/"))
		switch {
		case len(paths) == strutil.MaxSample:
			return fs.SkipAll
		case err != nil || entry.IsDir():
			return fs.SkipDir
		}
		return nil
	})
	return paths
}

// moveAll moves all the leftovers into the trash, or none of them.
func (t *trashFolder) moveAll(leftovers []leftover) error {
	for _, item := range leftovers {
		subfolder := ignoredDir
		if item.work {
			subfolder = keptDir
		}
		// Do not overwrite what an interrupted removal has put here.
		wanted := filepath.Join(t.dir, subfolder, item.to)
		to := wanted
		for n := 2; fsutil.Exists(to); n++ {
			to = fmt.Sprintf("%s.%d", wanted, n)
		}
		if err := t.move(item.from, to); err != nil {
			return errors.Join(trashFailed(item.from, t.dir, err), t.undo())
		}
	}
	if ignored := filepath.Join(t.dir, ignoredDir); fsutil.Exists(ignored) {
		return os.Chtimes(ignored, time.Time{}, time.Now())
	}
	return nil
}

func trashFailed(file, dir string, err error) error {
	if gitcmd.IsDiskFull(err) {
		return err
	}
	hint := "move or delete it yourself, then try again"
	if errors.Is(err, syscall.EXDEV) {
		hint = "keep the trash on the same file system as the worktrees and the repository, or " + hint
	}
	return api.Conflict(codeTrashFailed, "can't move %s to %s: %v", file, dir, errors.Unwrap(err)).WithHint("%s", hint)
}

func (t *trashFolder) move(from, to string) error {
	if err := t.makeFolder(filepath.Dir(to)); err != nil {
		return err
	}
	err := os.Rename(from, to)
	if errors.Is(err, fs.ErrPermission) {
		fsutil.MakeWritable(filepath.Dir(from))
		fsutil.MakeWritable(from)
		err = os.Rename(from, to)
	}
	if err == nil {
		t.moved = append(t.moved, movedFile{from: from, to: to})
	}
	return err
}

func (t *trashFolder) makeFolder(dir string) error {
	if fsutil.Exists(dir) {
		return nil
	}
	if err := t.makeFolder(filepath.Dir(dir)); err != nil {
		return err
	}
	t.made = append(t.made, dir)
	return os.MkdirAll(dir, 0o700)
}

// undo moves every file back, and removes the folders that were created.
func (t *trashFolder) undo() (err error) {
	for _, move := range slices.Backward(t.moved) {
		err = errors.Join(err, os.Rename(move.to, move.from))
	}
	for _, dir := range slices.Backward(t.made) {
		_ = os.Remove(dir) // only if it is empty
	}
	t.moved = nil
	t.made = nil
	return err
}

// SweepTrash deletes the ignored files of the sessions that were removed more than 14 days before now.
func SweepTrash(trash string, now time.Time) error {
	sessions, err := os.ReadDir(trash)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, session := range sessions {
		ignored := filepath.Join(trash, session.Name(), ignoredDir)
		if info, statErr := os.Lstat(ignored); statErr != nil || !session.IsDir() || now.Sub(info.ModTime()) <= ignoredLifetime {
			continue
		}
		err = errors.Join(err, fsutil.DeleteTree(ignored))
		_ = os.Remove(filepath.Dir(ignored)) // only if nothing is kept in it
	}
	return err
}
