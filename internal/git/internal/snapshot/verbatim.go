package snapshot

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/git/internal/strutil"
)

// What git stores can differ from the file on disk: it may change line endings, or run a filter that drops part of
// the file. The verbatim tree is the view's tree with the exact ("verbatim") bytes of those files. A checkpoint's
// commit has it as its second parent's tree.

// cleanFilters returns the user's clean filters by name. The value is true for a one-way filter: one with no smudge
// command to restore what it drops.
func cleanFilters(ctx context.Context, runner gitcmd.Runner) (oneWay map[string]bool, _ error) {
	commands, err := runner.Settings(ctx, `^filter\..*\.(clean|smudge|process)$`)
	oneWay = map[string]bool{}
	for key, command := range commands {
		filter := key[:strings.LastIndexByte(key, '.')]
		if command != "" && !strings.HasSuffix(key, ".smudge") {
			hasSmudge := cmp.Or(commands[filter+".smudge"], "cat") != "cat"
			oneWay[strings.TrimPrefix(filter, "filter.")] = commands[filter+".clean"] != "" && !hasSmudge
		}
	}
	return oneWay, err
}

// FilteredFiles returns which of the paths have a one-way clean filter, and which have a two-way one.
func (v *View) FilteredFiles(ctx context.Context, paths []string) (oneWay, twoWay map[string]bool, _ error) {
	found, err := attributes(ctx, v.WithIndexCopy(), paths, "filter")
	if err != nil || len(found) == 0 {
		return nil, nil, err
	}
	filters, err := cleanFilters(ctx, v.Git)
	oneWay = map[string]bool{}
	twoWay = map[string]bool{}
	for _, filter := range found {
		if isOneWay, defined := filters[filter.value]; isOneWay {
			oneWay[filter.path] = true
		} else if defined {
			twoWay[filter.path] = true
		}
	}
	return oneWay, twoWay, err
}

// StrippedFiles returns the tracked files that have a one-way filter, such as one that drops a notebook's outputs.
// Git lacks part of such a file even when it reports the file as unchanged.
func (v *View) StrippedFiles(ctx context.Context) ([]string, error) {
	filters, err := cleanFilters(ctx, v.Git)
	if err != nil || !slices.Contains(slices.Collect(maps.Values(filters)), true) {
		return nil, err
	}
	tracked, err := v.WithIndexCopy().Records(ctx, "ls-files", "-z")
	if err != nil {
		return nil, err
	}
	oneWay, _, err := v.FilteredFiles(ctx, tracked)
	return slices.Sorted(maps.Keys(oneWay)), err
}

// VerbatimTree writes the verbatim tree. It returns "" if every changed or stripped file has the same size in v.Tree
// as on disk. filtered reports that the tree has the plain text of a file that a two-way filter, such as git-crypt,
// would have changed.
func (v *View) VerbatimTree(ctx context.Context, st Status, stripped []string) (tree string, filtered bool, _ error) {
	suspects := strutil.Set(stripped)
	for _, file := range st.Files {
		suspects[file.Path] = true
	}
	for _, path := range slices.Concat(v.Unread, st.Pristine, st.FromSetup) {
		delete(suspects, path)
	}
	converted, err := v.ConvertedFiles(ctx, v.Tree, slices.Sorted(maps.Keys(suspects)), v.sourceOf)
	if err != nil || len(converted) == 0 {
		return "", false, err
	}
	_, twoWay, err := v.FilteredFiles(ctx, converted)
	if err != nil {
		return "", false, err
	}
	if err := fsutil.CopyIndex(v.File(workIndexFile), v.File("verbatim")); err != nil {
		return "", false, err
	}
	err = v.inQuarantine(func() error {
		entries, err := v.ExactEntries(ctx, converted)
		if err != nil {
			return err
		}
		runner := v.Git.WithIndex(v.File("verbatim"))
		if err := gitcmd.UpdateEntries(ctx, runner, entries); err != nil {
			return err
		}
		tree, err = runner.Text(ctx, "write-tree")
		return err
	})
	return tree, len(twoWay) > 0, err
}

// sourceOf returns the file that was read to put a path in v.Tree: a private copy, or the file in the checkout.
func (v *View) sourceOf(path string) string {
	return cmp.Or(v.copies[path], filepath.Join(v.Top, path))
}

// ExactEntries stores regular files without conversion, and returns index entries for them.
func (v *View) ExactEntries(ctx context.Context, paths []string) (entries []string, _ error) {
	objects, err := v.HashExactly(ctx, paths, "-w")
	if err != nil {
		return nil, err
	}
	for i, path := range paths {
		info, err := os.Lstat(v.sourceOf(path))
		if err != nil {
			return nil, err
		}
		entries = append(entries, gitcmd.IndexEntry(gitcmd.FileMode(info), objects[i], path))
	}
	return entries, nil
}

// HashExactly returns the object ids of the exact bytes of regular files. The options are passed to `git
// hash-object`.
func (v *View) HashExactly(ctx context.Context, paths []string, options ...string) (objects []string, _ error) {
	for _, path := range fsutil.ChangedSince(v.Top, paths, time.Now().Add(-busyWindow)) {
		if _, err := v.copyOf(path); err != nil {
			return nil, err
		}
	}
	for batch := range slices.Chunk(paths, maxArguments) {
		args := slices.Concat([]string{"hash-object", "--no-filters"}, options, []string{"--"})
		for _, path := range batch {
			args = append(args, v.sourceOf(path))
		}
		hashed, err := v.WithoutIndex().Lines(ctx, args...)
		if err != nil {
			return nil, err
		}
		objects = append(objects, hashed...)
	}
	return objects, nil
}

// ConvertedFiles returns the paths whose size on disk differs from their size in a tree. locate returns the file on
// disk for a path.
func (v *View) ConvertedFiles(ctx context.Context, tree string, paths []string, locate func(string) string) (converted []string, _ error) {
	var files, names, sizes []string
	for _, path := range paths {
		info, err := os.Lstat(locate(path))
		if err != nil || !info.Mode().IsRegular() || info.Size() > api.MaxCheckpointFile {
			continue
		}
		files = append(files, path)
		names = append(names, tree+":"+path)
		sizes = append(sizes, strconv.FormatInt(info.Size(), 10))
	}
	if len(files) == 0 {
		return nil, nil
	}
	stored, err := v.WithoutIndex().WithStdin(names, "\x00").Text(ctx, "cat-file", "-z", "--batch-check=%(objectsize)")
	for i, file := range files {
		var missing bool
		stored, missing = strings.CutPrefix(stored, names[i]+" missing")
		if missing {
			stored = strings.TrimPrefix(stored, "\n")
			continue
		}
		var size string
		size, stored, _ = strings.Cut(stored, "\n")
		if size != sizes[i] {
			converted = append(converted, file)
		}
	}
	return converted, err
}
