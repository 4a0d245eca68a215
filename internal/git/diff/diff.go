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

const (
	maxDiffFiles  = 2000
	maxPatchBytes = 128 << 10 // for one file among all
	maxDiffBytes  = 2 << 20   // for all the patches, or for one that is asked for alone
)

// Totals sums up the diff without making its patches. Outside git it is zero.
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

// Current is all the work that the base lacks, committed or not, within limits.
// With a path it is that file alone, within a wider limit.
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

// patches gives the patches of what is listed.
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

// listWork lists a second time only if the base has some of the work already.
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
	files, err := readListing(w.File("listing"))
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

func (w *watcher) list(ctx context.Context, c gitcmd.Range) error {
	if c == w.listed {
		w.listedIsCurrent = true
		return nil
	}
	w.listed, w.totals = gitcmd.Range{}, api.Changes{}
	out, err := os.Create(w.File("listing"))
	if err != nil {
		return err
	}
	if err := errors.Join(w.WithoutIndex().Write(ctx, out, c.DiffArgs("-z", "--raw", "--numstat")...), out.Close()); err != nil {
		return err
	}
	files, err := readListing(w.File("listing"))
	if err != nil {
		return err
	}
	for _, file := range files {
		w.totals.Files++
		w.totals.Additions += file.Additions
		w.totals.Deletions += file.Deletions
	}
	w.listed, w.listedIsCurrent = c, true
	return nil
}

// allFiles keeps its answer on disk, since most polls find nothing changed.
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
		if err := os.WriteFile(w.File("diff"), encoded, 0o600); err != nil {
			return nil, err
		}
		w.rendered = w.listed
		return files, nil
	}
	encoded, err := os.ReadFile(w.File("diff"))
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(encoded, &files)
	return files, err
}

func (w *watcher) render(ctx context.Context) ([]api.FileDiff, error) {
	listed, err := readListing(w.File("listing"))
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
		patches, budget := newPatchReader(out), maxDiffBytes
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
			files[i].Patch, files[i].Omitted = patch, false
		}
		return nil
	}, w.listed.DiffArgs("--patch")...)
	return files, err
}

// oneFile skips to the file instead of giving git a pathspec, which would hide
// the other half of a rename and match a folder of the same name.
func (w *watcher) oneFile(ctx context.Context, path string) ([]api.FileDiff, error) {
	listed, err := readListing(w.File("listing"))
	if err != nil {
		return nil, err
	}
	for _, file := range listed {
		if file.Path != path && file.exactPath != path {
			continue
		}
		err := w.WithoutIndex().Stream(ctx, func(out io.Reader) error {
			patch, whole, err := newPatchReader(out).next(file.sections, maxDiffBytes)
			file.Patch, file.Truncated = patch, !whole
			return err
		}, w.listed.DiffArgs("--patch", "--skip-to="+file.exactPath)...)
		return []api.FileDiff{file.FileDiff}, err
	}
	return nil, api.NotFound(codeNotInDiff, "%q is not in the diff", path).
		WithHint("give a changed file's path from the top of the repository, as the whole diff lists it")
}

// OfRange leaves the watcher's listing, which is of all the work, alone.
func OfRange(ctx context.Context, w git.Worktree, runner gitcmd.Runner, c gitcmd.Range, path string) (api.Diff, error) {
	if err := os.MkdirAll(w.Scratch, 0o700); err != nil {
		return api.Diff{}, err
	}
	dir, err := os.MkdirTemp(w.Scratch, "between")
	if err != nil {
		return api.Diff{}, err
	}
	defer os.RemoveAll(dir)
	aside := &watcher{View: &snapshot.View{Git: runner, Dir: dir}}
	if err := aside.list(ctx, c); err != nil {
		return api.Diff{}, err
	}
	return aside.patches(ctx, path)
}

const codeNotInDiff = "not_in_diff"
