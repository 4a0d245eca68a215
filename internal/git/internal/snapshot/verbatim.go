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

// Git may store a file otherwise than it is on disk: with other line ends, or
// through a filter that drops part of it. A checkpoint of such a file has a second
// parent, whose tree is the same but for the bytes of those files.

// cleanFilters returns whether each of the user's clean filters is one-way: it has no smudge that brings back what it drops.
func cleanFilters(ctx context.Context, runner gitcmd.Runner) (oneWay map[string]bool, _ error) {
	commands, err := runner.Settings(ctx, `^filter\..*\.(clean|smudge|process)$`)
	oneWay = map[string]bool{}
	for key, command := range commands {
		filter := key[:strings.LastIndexByte(key, '.')]
		if command != "" && !strings.HasSuffix(key, ".smudge") {
			oneWay[strings.TrimPrefix(filter, "filter.")] = commands[filter+".clean"] != "" && cmp.Or(commands[filter+".smudge"], "cat") == "cat"
		}
	}
	return oneWay, err
}

// FilteredFiles returns those of the paths that have a clean filter, by its kind.
func (v *View) FilteredFiles(ctx context.Context, paths []string) (oneWay, twoWay map[string]bool, _ error) {
	found, err := attributes(ctx, v.WithIndexCopy(), paths, "filter")
	if err != nil || len(found) == 0 {
		return nil, nil, err
	}
	filters, err := cleanFilters(ctx, v.Git)
	oneWay, twoWay = map[string]bool{}, map[string]bool{}
	for _, filter := range found {
		if isOneWay, defined := filters[filter.value]; isOneWay {
			oneWay[filter.path] = true
		} else if defined {
			twoWay[filter.path] = true
		}
	}
	return oneWay, twoWay, err
}

// StrippedFiles gives the tracked files whose filter has no way back, such as one that
// drops a notebook's outputs. Even when git calls them unchanged, it lacks some of them.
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

// VerbatimTree gives that tree, or "" if the view's own has every changed or stripped file at its true size.
// filtered says that it has a file in the clear that a two-way filter, such as git-crypt, would store otherwise.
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
	if err := fsutil.CopyIndex(v.File("work"), v.File("verbatim")); err != nil {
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

// sourceOf returns the file from which the view's tree has a path: its copy, or the file itself.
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
		entries = append(entries, gitcmd.FileMode(info)+" "+objects[i]+"\t"+path)
	}
	return entries, nil
}

// HashExactly returns the object ids of the bytes of regular files.
func (v *View) HashExactly(ctx context.Context, paths []string, options ...string) (objects []string, _ error) {
	for _, path := range fsutil.ChangedSince(v.Top, paths, time.Now().Add(-busyWindow)) {
		if _, err := v.copyOf(path); err != nil {
			return nil, err
		}
	}
	for some := range slices.Chunk(paths, maxArguments) {
		args := slices.Concat([]string{"hash-object", "--no-filters"}, options, []string{"--"})
		for _, path := range some {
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

// ConvertedFiles gives those of the paths whose size on disk is not their size in a tree. locate finds a path's file.
func (v *View) ConvertedFiles(ctx context.Context, tree string, paths []string, locate func(string) string) (converted []string, _ error) {
	var files, names, sizes []string
	for _, path := range paths {
		info, err := os.Lstat(locate(path))
		if err != nil || !info.Mode().IsRegular() || info.Size() > api.MaxCheckpointFile {
			continue
		}
		files = append(files, path)
		names, sizes = append(names, tree+":"+path), append(sizes, strconv.FormatInt(info.Size(), 10))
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
