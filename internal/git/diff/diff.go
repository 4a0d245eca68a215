// Package diff reads the status and the diff of a session's work. It runs in the worker, and writes nothing to the
// worktree or the repository.
//
// Clients poll these often, so each worktree has a diffCache. Start with [Current], and then read
// withCache. The work is the changes that the session made and that its base lacks; package work decides where that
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
	err = withCache(ctx, w, func(cache *diffCache, st snapshot.Status) error {
		err := cache.updateListing(ctx, w, st)
		totals = cache.totals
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
	err = withCache(ctx, w, func(cache *diffCache, st snapshot.Status) (err error) {
		if err := cache.updateListing(ctx, w, st); err != nil {
			return err
		}
		diff, err = cache.patches(ctx, path)
		if err == nil && w.Owned {
			recordShown(ctx, w, cache.Git, cache.listed)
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
	temporary := &diffCache{View: &snapshot.View{Git: runner, Dir: dir}}
	if err := temporary.list(ctx, c); err != nil {
		return api.Diff{}, err
	}
	return temporary.patches(ctx, path)
}

// patches returns the diff of the range in the field listed: every file, or only the one at path.
func (d *diffCache) patches(ctx context.Context, path string) (diff api.Diff, err error) {
	diff = api.Diff{Base: d.listed.From, Tree: d.listed.To, Changes: d.totals}
	if path != "" {
		diff.Files, err = d.oneFile(ctx, path)
		return diff, err
	}
	diff.Files, err = d.allFiles(ctx)
	diff.FilesOmitted = diff.Changes.Files - len(diff.Files)
	return diff, err
}

// updateListing brings the listing file and the totals up to date.
func (d *diffCache) updateListing(ctx context.Context, worktree git.Worktree, st snapshot.Status) (err error) {
	if err := d.WriteTree(ctx, st); err != nil {
		return err
	}
	if err := d.position.Update(ctx, worktree, d.Git, d.GitDir, st.Head); err != nil {
		return err
	}
	d.listedIsCurrent = d.position.IsListed(d.listed, d.Tree)
	if d.listedIsCurrent {
		return nil
	}
	if err := d.listWork(ctx); err != nil {
		return err
	}
	d.position.Listed = d.listed
	return nil
}

// listWork lists the changes from the start of the work to the current tree. If the base already has some of those
// changes, it lists a second time, without them.
func (d *diffCache) listWork(ctx context.Context) (err error) {
	current := &d.position.Work
	c := gitcmd.Range{From: current.Start, To: d.Tree}
	if c.From == "" {
		c.From, err = gitcmd.TreeOf(ctx, d.Git, "")
		if err != nil {
			return err
		}
	}
	if err := d.list(ctx, c); err != nil || current.Start == current.Target {
		return err
	}
	files, err := readListing(d.File(listingFile))
	if err != nil {
		return err
	}
	var changed []string
	for _, file := range files {
		changed = append(changed, strutil.NonEmpty([]string{file.exactPath, file.OldPath})...)
	}
	trees := &work.TreeEditor{Git: d.Git}
	defer trees.Close()
	c.From, err = current.DiffStart(ctx, trees, d.Tree, changed)
	if err != nil {
		return err
	}
	return d.list(ctx, c)
}

// list writes the listing file and the totals for a range, unless they are already for that range.
func (d *diffCache) list(ctx context.Context, c gitcmd.Range) error {
	if c == d.listed {
		d.listedIsCurrent = true
		return nil
	}
	d.listed = gitcmd.Range{}
	d.totals = api.Changes{}
	out, err := os.Create(d.File(listingFile))
	if err != nil {
		return err
	}
	if err := errors.Join(d.WithoutIndex().Write(ctx, out, c.DiffArgs("-z", "--raw", "--numstat")...), out.Close()); err != nil {
		return err
	}
	files, err := readListing(d.File(listingFile))
	if err != nil {
		return err
	}
	for _, file := range files {
		d.totals.Files++
		d.totals.Additions += file.Additions
		d.totals.Deletions += file.Deletions
	}
	d.listed = c
	d.listedIsCurrent = true
	return nil
}

// allFiles returns the patches of all the listed files. It caches them on disk, because most polls find no change.
func (d *diffCache) allFiles(ctx context.Context) (files []api.FileDiff, err error) {
	if d.rendered != d.listed {
		d.rendered = gitcmd.Range{}
		files, err = d.render(ctx)
		if err != nil {
			return nil, err
		}
		encoded, err := json.Marshal(files)
		if err != nil {
			return nil, err
		}
		if err := os.WriteFile(d.File(patchesFile), encoded, 0o600); err != nil {
			return nil, err
		}
		d.rendered = d.listed
		return files, nil
	}
	encoded, err := os.ReadFile(d.File(patchesFile))
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(encoded, &files)
	return files, err
}

// render reads the patches from git, and omits those that exceed the limits.
func (d *diffCache) render(ctx context.Context) ([]api.FileDiff, error) {
	listed, err := readListing(d.File(listingFile))
	if err != nil {
		return nil, err
	}
	listed = listed[:min(len(listed), maxDiffFiles)]
	files := make([]api.FileDiff, len(listed))
	for i, file := range listed {
		files[i] = file.FileDiff
		files[i].Omitted = true
	}
	err = d.WithoutIndex().Stream(ctx, func(out io.Reader) error {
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
	}, d.listed.DiffArgs("--patch")...)
	return files, err
}

// oneFile returns the patch of one file. It has git skip to the file, because a pathspec would hide the other half
// of a rename, and would also match a folder of the same name.
func (d *diffCache) oneFile(ctx context.Context, path string) ([]api.FileDiff, error) {
	listed, err := readListing(d.File(listingFile))
	if err != nil {
		return nil, err
	}
	for _, file := range listed {
		if file.Path != path && file.exactPath != path {
			continue
		}
		err := d.WithoutIndex().Stream(ctx, func(out io.Reader) error {
			patch, whole, err := newPatchReader(out).next(file.sections, maxDiffBytes)
			file.Patch = patch
			file.Truncated = !whole
			return err
		}, d.listed.DiffArgs("--patch", "--skip-to="+file.exactPath)...)
		return []api.FileDiff{file.FileDiff}, err
	}
	return nil, api.NotFound(codeNotInDiff, "%q is not in the diff", path).
		WithHint("give a changed file's path from the top of the repository, as the whole diff lists it")
}
