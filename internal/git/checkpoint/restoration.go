package checkpoint

import (
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/git/internal/snapshot"
	"github.com/andon/andon/internal/git/internal/strutil"
	"github.com/andon/andon/internal/git/work"
)

// restoration takes a folder from one tree to another, all or nothing. git's own
// commands for that would overwrite ignored files, and can stop halfway.
type restoration struct {
	*snapshot.View
	spared map[string]bool // with all that is below them
	kept   []string
}

func (r *restoration) restore(ctx context.Context, from string, to api.Saved) error {
	changes, err := gitcmd.Changes(ctx, r.WithoutIndex(), from, to.Bytes())
	if err != nil {
		return err
	}
	return r.apply(ctx, changes, to)
}

func (r *restoration) apply(ctx context.Context, changes []gitcmd.Change, to api.Saved) error {
	changes = slices.DeleteFunc(changes, func(file gitcmd.Change) bool {
		return r.keepIf(r.isSpared(file.Path) || file.Submodule && !r.isEmptySubmodule(file), file)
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
	if err := r.stage(ctx, swap.staging(), changes, to); err != nil {
		return err
	}
	// That took a while, and no checkpoint holds what was written meanwhile.
	changes = slices.DeleteFunc(changes, func(file gitcmd.Change) bool {
		now, _ := fsutil.Fingerprint(filepath.Join(r.Top, file.Path))
		return r.keepIf(file.Status != "A" && now != before[file.Path], file)
	})
	if err := r.exchange(swap, changes); err != nil {
		return swap.undo(err)
	}
	restored := gitcmd.PathsOf(changes)
	for _, name := range r.kept {
		delete(restored, name)
	}
	if err := stageIndexOnlyChanges(ctx, r.Top, r.GitDir, to.Tree, restored); err != nil {
		return swap.undo(err)
	}
	swap.finish()
	return nil
}

// stage writes the new files below dir.
func (r *restoration) stage(ctx context.Context, dir string, changes []gitcmd.Change, to api.Saved) error {
	// What is just as it was committed is as git checks it out. The rest was saved as it was on disk.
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
	exact, maybeExact := gitcmd.PathsOf(verbatim), gitcmd.PathsOf(uncommitted)
	var entries, suspects []string
	for _, file := range changes {
		if file.Status != "D" && !exact[file.Path] {
			entries = append(entries, file.Mode+" "+file.Object+"\t"+file.Path)
			if maybeExact[file.Path] && !file.Submodule {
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

// exchange deletes first, since what is in the way of one file may be about to go.
func (r *restoration) exchange(swap *swap, changes []gitcmd.Change) error {
	for _, file := range changes {
		if file.Status == "D" && !r.keepIf(r.isBehindAFile(file.Path), file) {
			if err := swap.remove(file.Path); err != nil {
				return err
			}
		}
	}
	for _, file := range changes {
		if file.Status == "D" || r.keepIf(r.isBehindAFile(file.Path) || file.Status == "A" && r.isOccupied(file.Path), file) {
			continue
		}
		if err := swap.put(file.Path); err != nil {
			return err
		}
	}
	return nil
}

func (r *restoration) keepIf(condition bool, file gitcmd.Change) bool {
	if condition {
		r.kept = append(r.kept, file.Path)
	}
	return condition
}

// isEmptySubmodule reports whether a change only adds, deletes or moves a submodule that has no files here.
func (r *restoration) isEmptySubmodule(file gitcmd.Change) bool {
	entries, err := os.ReadDir(filepath.Join(r.Top, file.Path))
	return file.Status != "T" && len(entries) == 0 && (err == nil || os.IsNotExist(err))
}

func (r *restoration) isSpared(name string) bool {
	return name != "." && (r.spared[name] || r.isSpared(path.Dir(name)))
}

// isBehindAFile reports whether a link or a file has taken the place of a folder above a path.
func (r *restoration) isBehindAFile(name string) bool {
	return fsutil.FirstNonFolder(r.Top, path.Dir(name)) != ""
}

// isOccupied reports whether writing a new file would take the place of something.
func (r *restoration) isOccupied(name string) bool {
	return len(fsutil.Occupants(r.Top, map[string]string{name: "A"})) > 0
}

// RestoreForkFiles gives a fork its origin's uncommitted work.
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
	defer fsutil.DeleteTree(v.Dir) //nolint:errcheck // It goes with the session.
	files, err := read(ctx, v.Git, w.StartFiles)
	if err != nil {
		return err
	}
	return (&restoration{View: v}).restore(ctx, w.BranchStart(), files)
}
