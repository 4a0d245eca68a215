package git

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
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
		return api.Conflict(codeHalfDone, "the worktree has a half-done %s", operation).WithHint("finish or abort it first, or fork the session")
	}
	return requireCheckpoint(ctx, inCheckout(top, s.gitDir), commit)
}

func requireCheckpoint(ctx context.Context, git runner, commit string) error {
	found, err := git.resolve(ctx, commit+"^{commit}")
	if err == nil && found == "" {
		return api.Conflict(codeCheckpointGone, "the checkpoint's commit %.12s is no longer in the repository", commit).
			WithHint("its ref under refs/andon/checkpoints was deleted; choose another")
	}
	return err
}

// Rewind makes the files those of a checkpoint, and leaves HEAD and the index as
// they are. It replaces only what saved holds, and names the rest as kept.
func (w Worktree) Rewind(ctx context.Context, saved, to api.Saved) (kept []string, err error) {
	release, err := w.HoldStill(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	err = w.withSaver(ctx, func(s *saver) error {
		now, err := s.look(ctx)
		if err != nil {
			return err
		}
		v := s.view
		written, err := v.replacements(ctx, saved.Bytes(), now.Bytes())
		if err != nil {
			return err
		}
		r := restoration{view: v, spared: setOf(v.unread, to.LeftOut, slices.Collect(maps.Keys(pathsOf(written))))}
		if err := w.keep(ctx, v.trees(), saved); err != nil {
			return err
		}
		if err := r.restore(ctx, now.Bytes(), to); err != nil {
			return err
		}
		if kept = named(slices.Concat(r.kept, v.unread)); len(r.kept) > 0 {
			return nil // Some of that checkpoint's work is still in no folder.
		}
		return v.trees().run(ctx, "update-ref", "-d", w.keptRef(to))
	})
	return kept, explain(err, "put back the files in "+w.Path)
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

func (v *view) replacements(ctx context.Context, from, to string) (all []replacement, err error) {
	records, err := v.trees().records(ctx, "diff-tree", "-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none", from, to)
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

// restoration takes a folder from one tree to another, one file at a time. git's
// own commands for that would overwrite ignored files.
type restoration struct {
	*view
	spared  map[string]bool // with all that is below them
	written []string
	kept    []string
}

func (r *restoration) restore(ctx context.Context, from string, to api.Saved) error {
	all, err := r.replacements(ctx, from, to.Bytes())
	if err != nil {
		return err
	}
	// Of two commits that differ in .gitignore, one lacks files that were there all along.
	var rules, rest []replacement
	for _, file := range all {
		// What is in the way of one may be about to go.
		if path.Base(file.path) == ".gitignore" && (file.letter != "A" || !r.isOccupied(file.path)) {
			rules = append(rules, file)
		} else {
			rest = append(rest, file)
		}
	}
	if err := r.replace(ctx, rules); err != nil {
		return err
	}
	if len(rules) > 0 {
		if err := r.spareIgnored(ctx); err != nil {
			return err
		}
	}
	if err := r.replace(ctx, rest); err != nil || to.Head == "" {
		return err
	}
	// What is just as it was committed is as git checks it out. The rest was saved as it was on disk.
	uncommitted, err := r.replacements(ctx, to.Head, to.Bytes())
	if err != nil {
		return err
	}
	exact := pathsOf(uncommitted)
	return r.unconvert(ctx, to.Bytes(), slices.DeleteFunc(r.written, func(path string) bool { return !exact[path] }))
}

// spareIgnored spares the untracked files that are ignored by now.
func (r *restoration) spareIgnored(ctx context.Context) error {
	var untracked []string
	for name, isUntracked := range r.overlay {
		if isUntracked {
			untracked = append(untracked, "./"+name) // A first colon would be taken for magic.
		}
	}
	if len(untracked) == 0 {
		return nil
	}
	ignored, err := r.trees().withStdin(untracked, "\x00").records(ctx, "check-ignore", "--no-index", "-z", "--stdin")
	for _, name := range ignored {
		r.spared[path.Clean(name)] = true
	}
	if exitedWith(err, 1) {
		return nil
	}
	return err
}

func (r *restoration) replace(ctx context.Context, files []replacement) error {
	files = slices.DeleteFunc(files, func(file replacement) bool { return r.keepIf(file.repository || r.isSpared(file.path), file) })
	for _, file := range files {
		if file.letter == "D" {
			if err := r.delete(file.path); err != nil {
				return err
			}
		}
	}
	return r.write(ctx, slices.DeleteFunc(files, func(file replacement) bool {
		return file.letter == "D" || r.keepIf(file.letter == "A" && r.isOccupied(file.path), file)
	}))
}

func (r *restoration) write(ctx context.Context, files []replacement) error {
	if len(files) == 0 {
		return nil
	}
	var entries []string
	for _, file := range files {
		entries = append(entries, file.mode+" "+file.object+"\t"+file.path)
		r.written = append(r.written, file.path)
	}
	git := r.git.withIndex(r.file("restoring"))
	defer os.Remove(r.file("restoring"))
	if err := updateEntries(ctx, git, entries); err != nil {
		return err
	}
	return git.run(ctx, "checkout-index", "--all", "--force")
}

func (r *restoration) keepIf(condition bool, file replacement) bool {
	if condition {
		r.kept = append(r.kept, file.path)
	}
	return condition
}

func (r *restoration) isSpared(name string) bool {
	return name != "." && (r.spared[name] || r.isSpared(path.Dir(name)))
}

// delete also takes the folders that it leaves empty. A sandbox may have made a link of one since we looked.
func (r *restoration) delete(name string) error {
	top, err := os.OpenRoot(r.top)
	if err != nil {
		return err
	}
	defer top.Close()
	if err := top.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for dir := path.Dir(name); dir != "." && top.Remove(dir) == nil; {
		dir = path.Dir(dir)
	}
	return nil
}

// isOccupied reports whether writing a new file would take the place of something.
func (r *restoration) isOccupied(name string) bool {
	return len(follower{top: r.top}.occupants(map[string]string{name: "A"})) > 0
}
