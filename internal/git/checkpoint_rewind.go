package git

import (
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/api"
)

// CheckRewind says why the files can't be put back to a commit now.
func (w Worktree) CheckRewind(ctx context.Context, commit string) error {
	top, s, err := w.checkout()
	if err != nil {
		return err
	}
	if operation := operationIn(ctx, s.gitDir); operation != "" {
		return api.Conflict(api.CodeHalfDone, "the worktree has a half-done %s", operation).
			WithHint("finish or abort it first, or fork the session from a checkpoint that was made before it began")
	}
	git := inCheckout(top, s.gitDir)
	unmerged, err := git.text(ctx, "ls-files", "--unmerged")
	if err != nil {
		return err
	}
	if unmerged != "" { // The checkpoint that undoes the rewind would be half-done, and so of no use for that.
		return api.Conflict(api.CodeHalfDone, "the worktree has unresolved conflicts").WithHint("resolve them first, and mark that with `git add`")
	}
	return requireCheckpoint(ctx, git, commit)
}

func requireCheckpoint(ctx context.Context, git runner, commit string) error {
	if err := revive(git.commonDir(), commit); err != nil {
		return err
	}
	found, err := git.resolve(ctx, commit+"^{commit}")
	if err == nil && found == "" {
		return api.Conflict(codeCheckpointGone, "the checkpoint's commit %.12s is no longer in the repository", commit).
			WithHint("its ref under refs/andon/checkpoints was deleted; choose another")
	}
	return err
}

// Rewind makes the files those of a checkpoint. It leaves HEAD as it is, and the index too except
// for stageIndexOnlyChanges. It replaces only what saved holds, and names the rest as kept. If it
// fails it has changed no file, unless the error is ErrPartlyWritten.
func (w Worktree) Rewind(ctx context.Context, saved, to api.Saved) (kept []string, err error) {
	release, err := w.HoldStill(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	err = w.withSaver(ctx, func(s *saver) (err error) {
		kept, err = w.rewind(ctx, s, saved, to)
		return err
	})
	return kept, explainWrite(err, "put back the files in "+w.Path)
}

func (w Worktree) rewind(ctx context.Context, s *saver, saved, to api.Saved) (kept []string, _ error) {
	v := s.view
	if err := errors.Join(requireCheckpoint(ctx, v.git, saved.Commit), requireCheckpoint(ctx, v.git, to.Commit)); err != nil {
		return nil, err
	}
	now, err := s.look(ctx)
	if err != nil {
		return nil, err
	}
	written, err := replacements(ctx, v.trees(), saved.Bytes(), now.Bytes())
	if err != nil {
		return nil, err
	}
	r := &restoration{view: v, spared: setOf(v.unread, to.LeftOut, slices.Collect(maps.Keys(pathsOf(written))))}
	changes, err := replacements(ctx, v.trees(), now.Bytes(), to.Bytes())
	if err != nil {
		return nil, err
	}
	ignored, err := w.planIgnored(ctx, r, changes)
	if err != nil {
		return nil, err
	}
	err = w.whileKeeping(ctx, v.trees(), saved, func() error {
		return ignored.around(ctx, func() error { return r.apply(ctx, changes, to) })
	})
	if err != nil {
		return nil, err
	}
	kept = named(slices.Concat(r.kept, v.unread))

	// The files are back, so a failure from here on is not the rewind's. It leaves a ref too many, or
	// leaves the files from before the rewind as the ones that a deleted folder would be remade with.
	if s.saveIfChanged(ctx, w) != nil {
		s.view = nil
	} else if len(r.kept) == 0 { // Otherwise some of its work is still in no folder.
		_ = v.trees().run(ctx, "update-ref", "-d", w.keptRef(to))
	}
	return kept, nil
}

// whileKeeping adds a kept ref for the files that a change takes away, and drops it if nothing was changed.
func (w Worktree) whileKeeping(ctx context.Context, git runner, files api.Saved, change func() error) error {
	earlier, err := git.resolve(ctx, w.keptRef(files))
	if err != nil {
		return err
	}
	if err := w.keep(ctx, git, files); err != nil {
		return err
	}
	err = change()
	if err != nil && earlier == "" && !errors.Is(err, ErrPartlyWritten) {
		_ = git.run(context.WithoutCancel(ctx), "update-ref", "-d", w.keptRef(files))
	}
	return err
}

func setOf(lists ...[]string) map[string]bool {
	set := map[string]bool{}
	for _, item := range slices.Concat(lists...) {
		set[item] = true
	}
	return set
}

// replacement is what one path must become.
type replacement struct {
	path         string
	mode, object string
	letter       string // A, D, M or T
	repository   bool   // on either side
}

func replacements(ctx context.Context, git runner, from, to string) (all []replacement, err error) {
	records, err := git.records(ctx, "diff-tree", "-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none", from, to)
	for pair := range slices.Chunk(records, 2) {
		if fields := strings.Fields(pair[0]); len(pair) == 2 && len(fields) == 5 { // :MODE MODE OBJECT OBJECT LETTER
			all = append(all, replacement{
				path: pair[1], mode: fields[1], object: fields[3], letter: fields[4],
				repository: fields[0][1:] == gitlinkMode || fields[1] == gitlinkMode,
			})
		}
	}
	return all, err
}

func pathsOf(files []replacement) map[string]bool {
	paths := map[string]bool{}
	for _, file := range files {
		paths[file.path] = true
	}
	return paths
}

// restoration takes a folder from one tree to another, all or nothing. git's own
// commands for that would overwrite ignored files, and can stop halfway.
type restoration struct {
	*view
	spared map[string]bool // with all that is below them
	kept   []string
}

func (r *restoration) restore(ctx context.Context, from string, to api.Saved) error {
	changes, err := replacements(ctx, r.trees(), from, to.Bytes())
	if err != nil {
		return err
	}
	return r.apply(ctx, changes, to)
}

func (r *restoration) apply(ctx context.Context, changes []replacement, to api.Saved) error {
	changes = slices.DeleteFunc(changes, func(file replacement) bool {
		return r.keepIf(r.isSpared(file.path) || file.repository && !r.isEmptySubmodule(file), file)
	})
	if len(changes) == 0 {
		return nil
	}
	before := map[string]string{}
	for _, file := range changes {
		before[file.path], _ = fingerprint(filepath.Join(r.top, file.path))
	}
	swap, err := newSwap(r.view)
	if err != nil {
		return err
	}
	defer swap.close()
	if err := r.stage(ctx, swap.staging(), changes, to); err != nil {
		return err
	}
	// That took a while, and no checkpoint holds what was written meanwhile.
	changes = slices.DeleteFunc(changes, func(file replacement) bool {
		now, _ := fingerprint(filepath.Join(r.top, file.path))
		return r.keepIf(file.letter != "A" && now != before[file.path], file)
	})
	if err := r.exchange(swap, changes); err != nil {
		return swap.undo(err)
	}
	restored := pathsOf(changes)
	for _, name := range r.kept {
		delete(restored, name)
	}
	if err := stageIndexOnlyChanges(ctx, r.top, r.gitDir, to.Tree, restored); err != nil {
		return swap.undo(err)
	}
	swap.finish()
	return nil
}

// stage writes the new files below dir.
func (r *restoration) stage(ctx context.Context, dir string, changes []replacement, to api.Saved) error {
	// What is just as it was committed is as git checks it out. The rest was saved as it was on disk.
	var verbatim, uncommitted []replacement
	var err error
	if to.Verbatim != "" {
		verbatim, err = replacements(ctx, r.trees(), to.Tree, to.Verbatim)
		if err != nil {
			return err
		}
	}
	if to.Head != "" {
		uncommitted, err = replacements(ctx, r.trees(), to.Head, to.Tree)
		if err != nil {
			return err
		}
	}
	exact, maybeExact := pathsOf(verbatim), pathsOf(uncommitted)
	var entries, suspects []string
	for _, file := range changes {
		if file.letter != "D" && !exact[file.path] {
			entries = append(entries, file.mode+" "+file.object+"\t"+file.path)
			if maybeExact[file.path] && !file.repository {
				suspects = append(suspects, file.path)
			}
		}
	}
	if err := r.checkOutInto(ctx, dir, entries); err != nil {
		return err
	}
	converted, err := r.convertedFiles(ctx, to.Tree, suspects, func(name string) string { return filepath.Join(dir, name) })
	if err != nil {
		return err
	}
	maps.Copy(exact, setOf(converted))
	for _, file := range changes {
		if exact[file.path] {
			if err := writeBlob(ctx, r.trees(), dir, file); err != nil {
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
	index := r.file("restoring")
	if err := errors.Join(os.RemoveAll(index), os.RemoveAll(index+".lock")); err != nil {
		return err
	}
	git := r.git.withIndex(index)
	if err := updateEntries(ctx, git, entries); err != nil {
		return err
	}
	return git.run(ctx, "checkout-index", "--all", "--force", "--prefix="+dir+"/")
}

// exchange deletes first, since what is in the way of one file may be about to go.
func (r *restoration) exchange(swap *swap, changes []replacement) error {
	for _, file := range changes {
		if file.letter == "D" && !r.keepIf(r.isBehindAFile(file.path), file) {
			if err := swap.remove(file.path); err != nil {
				return err
			}
		}
	}
	for _, file := range changes {
		if file.letter == "D" || r.keepIf(r.isBehindAFile(file.path) || file.letter == "A" && r.isOccupied(file.path), file) {
			continue
		}
		if err := swap.put(file.path); err != nil {
			return err
		}
	}
	return nil
}

func (r *restoration) keepIf(condition bool, file replacement) bool {
	if condition {
		r.kept = append(r.kept, file.path)
	}
	return condition
}

// isEmptySubmodule reports whether a change only adds, deletes or moves a submodule that has no files here.
func (r *restoration) isEmptySubmodule(file replacement) bool {
	entries, err := os.ReadDir(filepath.Join(r.top, file.path))
	return file.letter != "T" && len(entries) == 0 && (err == nil || os.IsNotExist(err))
}

func (r *restoration) isSpared(name string) bool {
	return name != "." && (r.spared[name] || r.isSpared(path.Dir(name)))
}

// isBehindAFile reports whether a link or a file has taken the place of a folder above a path.
func (r *restoration) isBehindAFile(name string) bool {
	return fileOnTheWayTo(r.top, path.Dir(name)) != ""
}

// isOccupied reports whether writing a new file would take the place of something.
func (r *restoration) isOccupied(name string) bool {
	return len(occupants(r.top, map[string]string{name: "A"})) > 0
}
