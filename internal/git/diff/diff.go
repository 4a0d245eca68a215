// Package diff reads the status and the diff of a session's work. It runs in the worker, and writes nothing to the
// worktree or the repository.
//
// Clients poll these often, so each worktree has a diffCache. Start with [Current], and then read
// withWatcher. The work is the changes that the session made and that its base lacks; package work decides where that
// diff starts.
package diff

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/snapshot"
	"github.com/andon/andon/internal/git/internal/strutil"
	"github.com/andon/andon/internal/git/work"
)

const codeNotInDiff = "not_in_diff"

const (
	maxDiffFiles  = 2000
	maxPatchBytes = 128 << 10 // for each file of a whole diff
	maxDiffBytes  = 2 << 20   // for all the patches together, or for one file that is requested alone
)

// Totals counts the files and lines that the work changes, without making patches. Outside git it returns zeros.
func Totals(ctx context.Context, w git.Worktree) (totals api.Changes, err error) {
	if w.Repo == "" {
		return totals, nil
	}
	err = withWatcher(ctx, w, func(watcher *watcher, st snapshot.Status) error {
		err := watcher.compare(ctx, w, st)
		totals = watcher.totals
		return err
	})
	return totals, err
}

// Current returns the diff of all the work that the base lacks, committed or not, within the size limits. With a
// path it returns only that file, with a larger limit.
func Current(ctx context.Context, w git.Worktree, path string) (diff api.Diff, err error) {
	if w.Repo == "" {
		return diff, api.Unsupported("%s is not in a git repository, so it has no diff", w.Path).
			WithHint("start the session in a repository")
	}
	err = withWatcher(ctx, w, func(watcher *watcher, st snapshot.Status) (err error) {
		if err := watcher.compare(ctx, w, st); err != nil {
			return err
		}
		diff, err = watcher.patches(ctx, path)
		if err == nil && w.Owned {
			recordShown(ctx, w, watcher.Git, watcher.listed)
		}
		return err
	})
	return diff, err
}

// OfRange returns the diff of any range, with the same limits as Current. It does not use or change the worktree's
// cache.
func OfRange(ctx context.Context, w git.Worktree, runner gitcmd.Runner, c gitcmd.Range, path string) (api.Diff, error) {
	if err := os.MkdirAll(w.Scratch, 0o700); err != nil {
		return api.Diff{}, err
	}
	dir, err := os.MkdirTemp(w.Scratch, "between")
	if err != nil {
		return api.Diff{}, err
	}
	defer os.RemoveAll(dir)
	temporary := &watcher{View: &snapshot.View{Git: runner, Dir: dir}}
	if err := temporary.list(ctx, c); err != nil {
		return api.Diff{}, err
	}
	return temporary.patches(ctx, path)
}

// patches returns the diff of the range in the field listed: every file, or only the one at path.
func (w *watcher) patches(ctx context.Context, path string) (diff api.Diff, err error) {
	diff = api.Diff{Base: w.listed.From, Tree: w.listed.To, Changes: w.totals}
	if path != "" {
		diff.Files, err = w.oneFile(ctx, path)
		return diff, err
	}
	diff.Files, err = w.allFiles(ctx)
	diff.FilesOmitted = diff.Changes.Files - len(diff.Files)
	return diff, err
}

// compare brings the listing file and the totals up to date.
func (w *watcher) compare(ctx context.Context, worktree git.Worktree, st snapshot.Status) (err error) {
	if err := w.WriteTree(ctx, st); err != nil {
		return err
	}
	if err := w.position.Update(ctx, worktree, w.Git, w.GitDir, st.Head); err != nil {
		return err
	}
	w.listedIsCurrent = w.position.IsListed(w.listed, w.Tree)
	if w.listedIsCurrent {
		return nil
	}
	if err := w.listWork(ctx); err != nil {
		return err
	}
	w.position.Listed = w.listed
	return nil
}

// listWork lists the changes from the start of the work to the current tree. If the base already has some of those
// changes, it lists a second time, without them.
func (w *watcher) listWork(ctx context.Context) (err error) {
	current := &w.position.Work
	c := gitcmd.Range{From: current.Start, To: w.Tree}
	if c.From == "" {
		c.From, err = gitcmd.TreeOf(ctx, w.Git, "")
		if err != nil {
			return err
		}
	}
	if err := w.list(ctx, c); err != nil || current.Start == current.Target {
		return err
	}
	files, err := readListing(w.File(listingFile))
	if err != nil {
		return err
	}
	var changed []string
	for _, file := range files {
		changed = append(changed, strutil.NonEmpty([]string{file.exactPath, file.OldPath})...)
	}
	trees := &work.TreeEditor{Git: w.Git}
	defer trees.Close()
	c.From, err = current.DiffStart(ctx, trees, w.Tree, changed)
	if err != nil {
		return err
	}
	return w.list(ctx, c)
}

// list writes the listing file and the totals for a range, unless they are already for that range.
func (w *watcher) list(ctx context.Context, c gitcmd.Range) error {
	if c == w.listed {
		w.listedIsCurrent = true
		return nil
	}
	w.listed = gitcmd.Range{}
	w.totals = api.Changes{}
	out, err := os.Create(w.File(listingFile))
	if err != nil {
		return err
	}
	if err := errors.Join(w.WithoutIndex().Write(ctx, out, c.DiffArgs("-z", "--raw", "--numstat")...), out.Close()); err != nil {
		return err
	}
	files, err := readListing(w.File(listingFile))
	if err != nil {
		return err
	}
	for _, file := range files {
		w.totals.Files++
		w.totals.Additions += file.Additions
		w.totals.Deletions += file.Deletions
	}
	w.listed = c
	w.listedIsCurrent = true
	return nil
}

// allFiles returns the patches of all the listed files. It caches them on disk, because most polls find no change.
func (w *watcher) allFiles(ctx context.Context) (files []api.FileDiff, err error) {
	if w.rendered != w.listed {
		w.rendered = gitcmd.Range{}
		files, err = w.render(ctx)
		if err != nil {
			return nil, err
		}
		encoded, err := json.Marshal(files)
		if err != nil {
			return nil, err
		}
		if err := os.WriteFile(w.File(patchesFile), encoded, 0o600); err != nil {
			return nil, err
		}
		w.rendered = w.listed
		return files, nil
	}
	encoded, err := os.ReadFile(w.File(patchesFile))
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(encoded, &files)
	return files, err
}

// render reads the patches from git, and omits those that exceed the limits.
func (w *watcher) render(ctx context.Context) ([]api.FileDiff, error) {
	listed, err := readListing(w.File(listingFile))
	if err != nil {
		return nil, err
	}
	listed = listed[:min(len(listed), maxDiffFiles)]
	files := make([]api.FileDiff, len(listed))
	for i, file := range listed {
		files[i] = file.FileDiff
		files[i].Omitted = true
	}
	err = w.WithoutIndex().Stream(ctx, func(out io.Reader) error {
		patches := newPatchReader(out)
		budget := maxDiffBytes
		for i, file := range listed {
			patch, whole, err := patches.next(file.sections, maxPatchBytes)
			if err != nil {
				return err
			}
			if !whole {
				continue
			}
			budget -= len(patch)
			if budget < 0 {
				break
			}
			files[i].Patch = patch
			files[i].Omitted = false
		}
		return nil
	}, w.listed.DiffArgs("--patch")...)
	return files, err
}

// oneFile returns the patch of one file. It has git skip to the file, because a pathspec would hide the other half
// of a rename, and would also match a folder of the same name.
func (w *watcher) oneFile(ctx context.Context, path string) ([]api.FileDiff, error) {
	listed, err := readListing(w.File(listingFile))
	if err != nil {
		return nil, err
	}
	for _, file := range listed {
		if file.Path != path && file.exactPath != path {
			continue
		}
		err := w.WithoutIndex().Stream(ctx, func(out io.Reader) error {
			patch, whole, err := newPatchReader(out).next(file.sections, maxDiffBytes)
			file.Patch = patch
			file.Truncated = !whole
			return err
		}, w.listed.DiffArgs("--patch", "--skip-to="+file.exactPath)...)
		return []api.FileDiff{file.FileDiff}, err
	}
	return nil, api.NotFound(codeNotInDiff, "%q is not in the diff", path).
		WithHint("give a changed file's path from the top of the repository, as the whole diff lists it")
}
