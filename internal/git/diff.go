package git

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"

	"github.com/andon/andon/api"
)

const (
	maxDiffFiles  = 2000
	maxPatchBytes = 128 << 10 // for one file among all
	maxDiffBytes  = 2 << 20   // for all the patches, or for one that is asked for alone
)

// renameLimit bounds rename detection. With more candidates than this, only unedited files are seen as renamed.
const renameLimit = "1000"

// comparison is the two ends of a diff.
type comparison struct{ from, to string }

// args uses plumbing, which reads few of the user's settings, and overrides those few.
func (c comparison) args(format ...string) []string {
	args := append([]string{
		"diff-tree", "-r", "--find-renames", "-l" + renameLimit, "--diff-algorithm=myers", "--indent-heuristic",
		"--no-ext-diff", "--no-textconv", "--ignore-submodules=none",
	}, format...)
	return append(args, c.from, c.to, "--")
}

// Changes sums up the diff without making its patches. Outside git it is zero.
func (w Worktree) Changes(ctx context.Context) (totals api.Changes, err error) {
	if w.Repo == "" {
		return totals, nil
	}
	err = w.watch(ctx, func(watcher *watcher, st status) error {
		err := watcher.compare(ctx, w, st)
		totals = watcher.totals
		return err
	})
	return totals, err
}

// Diff is all the work that the base lacks, committed or not, within limits.
// With a path it is that file alone, within a wider limit.
func (w Worktree) Diff(ctx context.Context, path string) (diff api.Diff, err error) {
	if w.Repo == "" {
		return diff, api.Unsupported("%s is not in a git repository, so it has no diff", w.Path).
			WithHint("start the session in a repository")
	}
	err = w.watch(ctx, func(watcher *watcher, st status) (err error) {
		if err := watcher.compare(ctx, w, st); err != nil {
			return err
		}
		diff, err = watcher.diff(ctx, path)
		if err == nil && w.Owned {
			w.noteShown(ctx, watcher.git, watcher.listed)
		}
		return err
	})
	return diff, err
}

// diff gives the patches of what is listed.
func (w *watcher) diff(ctx context.Context, path string) (diff api.Diff, err error) {
	diff = api.Diff{Base: w.listed.from, Tree: w.listed.to, Changes: w.totals}
	if path != "" {
		diff.Files, err = w.oneFile(ctx, path)
		return diff, err
	}
	diff.Files, err = w.allFiles(ctx)
	diff.FilesOmitted = diff.Changes.Files - len(diff.Files)
	return diff, err
}

// compare brings the listing file and the totals up to date.
func (w *watcher) compare(ctx context.Context, worktree Worktree, st status) (err error) {
	if err := w.writeTree(ctx, st); err != nil {
		return err
	}
	if err := w.position.update(ctx, worktree, w.git, w.gitDir, st.head); err != nil {
		return err
	}
	w.listedIsCurrent = w.position.isListed(w.listed, w.tree)
	if w.listedIsCurrent {
		return nil
	}
	if err := w.listWork(ctx); err != nil {
		return err
	}
	w.position.listed = w.listed
	return nil
}

// listWork lists a second time only if the base has some of the work already.
func (w *watcher) listWork(ctx context.Context) (err error) {
	work := &w.position.work
	c := comparison{from: work.start, to: w.tree}
	if c.from == "" {
		c.from, err = treeOf(ctx, w.git, "")
		if err != nil {
			return err
		}
	}
	if err := w.list(ctx, c); err != nil || work.start == work.target {
		return err
	}
	files, err := readListing(w.file("listing"))
	if err != nil {
		return err
	}
	var changed []string
	for _, file := range files {
		changed = append(changed, present([]string{file.exactPath, file.OldPath})...)
	}
	trees := &treeEditor{git: w.git}
	defer trees.Close()
	c.from, err = work.diffStart(ctx, trees, w.tree, changed)
	if err != nil {
		return err
	}
	return w.list(ctx, c)
}

func (w *watcher) list(ctx context.Context, c comparison) error {
	if c == w.listed {
		w.listedIsCurrent = true
		return nil
	}
	w.listed, w.totals = comparison{}, api.Changes{}
	out, err := os.Create(w.file("listing"))
	if err != nil {
		return err
	}
	if err := errors.Join(w.trees().write(ctx, out, c.args("-z", "--raw", "--numstat")...), out.Close()); err != nil {
		return err
	}
	files, err := readListing(w.file("listing"))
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
		w.rendered = comparison{}
		files, err = w.render(ctx)
		if err != nil {
			return nil, err
		}
		encoded, err := json.Marshal(files)
		if err != nil {
			return nil, err
		}
		if err := os.WriteFile(w.file("diff"), encoded, 0o600); err != nil {
			return nil, err
		}
		w.rendered = w.listed
		return files, nil
	}
	encoded, err := os.ReadFile(w.file("diff"))
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(encoded, &files)
	return files, err
}

func (w *watcher) render(ctx context.Context) ([]api.FileDiff, error) {
	listed, err := readListing(w.file("listing"))
	if err != nil {
		return nil, err
	}
	listed = listed[:min(len(listed), maxDiffFiles)]
	files := make([]api.FileDiff, len(listed))
	for i, file := range listed {
		files[i] = file.FileDiff
		files[i].Omitted = true
	}
	err = w.trees().stream(ctx, func(out io.Reader) error {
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
	}, w.listed.args("--patch")...)
	return files, err
}

// oneFile skips to the file instead of giving git a pathspec, which would hide
// the other half of a rename and match a folder of the same name.
func (w *watcher) oneFile(ctx context.Context, path string) ([]api.FileDiff, error) {
	listed, err := readListing(w.file("listing"))
	if err != nil {
		return nil, err
	}
	for _, file := range listed {
		if file.Path != path && file.exactPath != path {
			continue
		}
		err := w.trees().stream(ctx, func(out io.Reader) error {
			patch, whole, err := newPatchReader(out).next(file.sections, maxDiffBytes)
			file.Patch, file.Truncated = patch, !whole
			return err
		}, w.listed.args("--patch", "--skip-to="+file.exactPath)...)
		return []api.FileDiff{file.FileDiff}, err
	}
	return nil, api.NotFound(codeNotInDiff, "%q is not in the diff", path).
		WithHint("give a changed file's path from the top of the repository, as the whole diff lists it")
}
