package checkpoint

import (
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/git/internal/snapshot"
	"github.com/andon/andon/internal/git/internal/strutil"
	"github.com/andon/andon/internal/git/work"
)

// restoration changes the files of a checkout from one tree to another, all or nothing. Git's own commands for that
// would overwrite ignored files, and can stop halfway.
type restoration struct {
	*snapshot.View
	protected map[string]bool // the paths that must not change, including everything below them
	skipped   []string        // the paths that were left as they were
}

// restore changes the files on disk, which match currentTree, to the files of the checkpoint target.
func (r *restoration) restore(ctx context.Context, currentTree string, target api.Saved) error {
	changes, err := gitcmd.Changes(ctx, r.WithoutIndex(), currentTree, target.Bytes())
	if err != nil {
		return err
	}
	return r.apply(ctx, changes, target)
}

// apply makes the changes that lead to a checkpoint, but skips each change that would destroy content which is not
// saved in any checkpoint.
func (r *restoration) apply(ctx context.Context, changes []gitcmd.Change, to api.Saved) error {
	changes = r.skip(changes, func(file gitcmd.Change) bool {
		return r.isProtected(file.Path) || file.IsSubmodule() && !r.isEmptySubmodule(file)
	})
	if len(changes) == 0 {
		return nil
	}
	before := map[string]string{}
	for _, file := range changes {
		before[file.Path], _ = fsutil.Fingerprint(filepath.Join(r.Top, file.Path))
	}
	swap, err := newSwap(r.View)
	if err != nil {
		return err
	}
	defer swap.close()
	if err := r.writeNewFiles(ctx, swap.newFilesDir(), changes, to); err != nil {
		return err
	}
	// Writing the new files took some time. A file that was written meanwhile is in no checkpoint, so it must stay.
	changes = r.skip(changes, func(file gitcmd.Change) bool {
		now, _ := fsutil.Fingerprint(filepath.Join(r.Top, file.Path))
		return file.Status != "A" && now != before[file.Path]
	})
	if err := r.moveIntoCheckout(swap, changes); err != nil {
		return swap.undo(err)
	}
	restored := gitcmd.PathsOf(changes)
	for _, name := range r.skipped {
		delete(restored, name)
	}
	if err := stageIndexOnlyChanges(ctx, r.Top, r.GitDir, to.Tree, restored); err != nil {
		return swap.undo(err)
	}
	swap.finish()
	return nil
}

// writeNewFiles writes the new files below dir.
func (r *restoration) writeNewFiles(ctx context.Context, dir string, changes []gitcmd.Change, to api.Saved) error {
	// A file that matches its commit is written as git checks it out. Any other file gets the exact bytes that it
	// had on disk.
	var verbatim, uncommitted []gitcmd.Change
	var err error
	if to.Verbatim != "" {
		verbatim, err = gitcmd.Changes(ctx, r.WithoutIndex(), to.Tree, to.Verbatim)
		if err != nil {
			return err
		}
	}
	if to.Head != "" {
		uncommitted, err = gitcmd.Changes(ctx, r.WithoutIndex(), to.Head, to.Tree)
		if err != nil {
			return err
		}
	}
	exact := gitcmd.PathsOf(verbatim)
	maybeExact := gitcmd.PathsOf(uncommitted)
	var entries, suspects []string
	for _, file := range changes {
		if file.Status != "D" && !exact[file.Path] {
			entries = append(entries, gitcmd.IndexEntry(file.Mode, file.Object, file.Path))
			if maybeExact[file.Path] && !file.IsSubmodule() {
				suspects = append(suspects, file.Path)
			}
		}
	}
	if err := r.checkOutInto(ctx, dir, entries); err != nil {
		return err
	}
	converted, err := r.ConvertedFiles(ctx, to.Tree, suspects, func(name string) string { return filepath.Join(dir, name) })
	if err != nil {
		return err
	}
	maps.Copy(exact, strutil.Set(converted))
	for _, file := range changes {
		if exact[file.Path] {
			if err := gitcmd.WriteBlob(ctx, r.WithoutIndex(), dir, file); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkOutInto has git write the files of some index entries below dir, with its usual conversions.
func (r *restoration) checkOutInto(ctx context.Context, dir string, entries []string) error {
	if len(entries) == 0 {
		return nil
	}
	index := r.File("restoring")
	if err := errors.Join(os.RemoveAll(index), os.RemoveAll(index+".lock")); err != nil {
		return err
	}
	runner := r.Git.WithIndex(index)
	if err := gitcmd.UpdateEntries(ctx, runner, entries); err != nil {
		return err
	}
	return runner.Run(ctx, "checkout-index", "--all", "--force", "--prefix="+dir+"/")
}

// moveIntoCheckout moves the new files into the checkout. It deletes first, because a deleted file may be in the way
// of a new one.
func (r *restoration) moveIntoCheckout(swap *swap, changes []gitcmd.Change) error {
	for _, file := range changes {
		if file.Status != "D" {
			continue
		}
		if r.isBehindAFile(file.Path) {
			r.skipped = append(r.skipped, file.Path)
			continue
		}
		if err := swap.remove(file.Path); err != nil {
			return err
		}
	}
	for _, file := range changes {
		if file.Status == "D" {
			continue
		}
		if r.isBehindAFile(file.Path) || file.Status == "A" && r.isOccupied(file.Path) {
			r.skipped = append(r.skipped, file.Path)
			continue
		}
		if err := swap.put(file.Path); err != nil {
			return err
		}
	}
	return nil
}

// skip adds the path of each matching change to r.skipped, and returns the other changes.
func (r *restoration) skip(changes []gitcmd.Change, matches func(gitcmd.Change) bool) (remaining []gitcmd.Change) {
	for _, file := range changes {
		if matches(file) {
			r.skipped = append(r.skipped, file.Path)
		} else {
			remaining = append(remaining, file)
		}
	}
	return remaining
}

// isEmptySubmodule reports whether a change only adds, deletes or moves a submodule that has no files here.
func (r *restoration) isEmptySubmodule(file gitcmd.Change) bool {
	entries, err := os.ReadDir(filepath.Join(r.Top, file.Path))
	return file.Status != "T" && len(entries) == 0 && (err == nil || os.IsNotExist(err))
}

func (r *restoration) isProtected(name string) bool {
	return name != "." && (r.protected[name] || r.isProtected(path.Dir(name)))
}

// isBehindAFile reports whether a symbolic link or a file has replaced a folder above the path.
func (r *restoration) isBehindAFile(name string) bool {
	return fsutil.FirstNonFolder(r.Top, path.Dir(name)) != ""
}

// isOccupied reports whether a new file at the path would overwrite something.
func (r *restoration) isOccupied(name string) bool {
	return len(fsutil.Occupants(r.Top, map[string]string{name: "A"})) > 0
}

// RestoreForkFiles writes into a new fork the uncommitted work of the checkpoint that it starts from, and copies the
// records of the origin's landings (see work.Mark). The origin is the session that the checkpoint belongs to. It does
// nothing if the worktree is not a fork.
func RestoreForkFiles(ctx context.Context, w git.Worktree, gitDir string) error {
	if w.StartFiles == "" {
		return nil
	}
	if err := work.AdoptMarks(ctx, w); err != nil {
		return err
	}
	v, err := snapshot.New(w.Path, gitDir, filepath.Join(w.Scratch, "fork"))
	if err != nil {
		return err
	}
	defer fsutil.DeleteTree(v.Dir) //nolint:errcheck // Removing the session deletes it at the latest.
	files, err := readCheckpoint(ctx, v.Git, w.StartFiles)
	if err != nil {
		return err
	}
	return (&restoration{View: v}).restore(ctx, w.BranchStart(), files)
}
