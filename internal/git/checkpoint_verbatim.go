package git

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/andon/andon/api"
)

// Git may store a file otherwise than it is on disk: with other line ends, or
// through a filter that drops part of it. A checkpoint of such a file has a second
// parent, whose tree is the same but for the bytes of those files.

// cleanFilters returns whether each of the user's clean filters is one-way: it has no smudge that brings back what it drops.
func cleanFilters(ctx context.Context, git runner) (oneWay map[string]bool, _ error) {
	commands, err := git.settings(ctx, `^filter\..*\.(clean|smudge|process)$`)
	oneWay = map[string]bool{}
	for key, command := range commands {
		filter := key[:strings.LastIndexByte(key, '.')]
		if command != "" && !strings.HasSuffix(key, ".smudge") {
			oneWay[strings.TrimPrefix(filter, "filter.")] = commands[filter+".clean"] != "" && cmp.Or(commands[filter+".smudge"], "cat") == "cat"
		}
	}
	return oneWay, err
}

// filteredFiles returns those of the paths that have a clean filter, by its kind.
func (v *view) filteredFiles(ctx context.Context, paths []string) (oneWay, twoWay map[string]bool, _ error) {
	found, err := attributes(ctx, v.mirror(), paths, "filter")
	if err != nil || len(found) == 0 {
		return nil, nil, err
	}
	filters, err := cleanFilters(ctx, v.git)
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

// strippedFiles gives the tracked files whose filter has no way back, such as one that
// drops a notebook's outputs. Even when git calls them unchanged, it lacks some of them.
func (v *view) strippedFiles(ctx context.Context) ([]string, error) {
	filters, err := cleanFilters(ctx, v.git)
	if err != nil || !slices.Contains(slices.Collect(maps.Values(filters)), true) {
		return nil, err
	}
	tracked, err := v.mirror().records(ctx, "ls-files", "-z")
	if err != nil {
		return nil, err
	}
	oneWay, _, err := v.filteredFiles(ctx, tracked)
	return slices.Sorted(maps.Keys(oneWay)), err
}

// verbatimTree gives that tree, or "" if the view's own has every changed or stripped file at its true size.
// filtered says that it has a file in the clear that a two-way filter, such as git-crypt, would store otherwise.
func (v *view) verbatimTree(ctx context.Context, st status, stripped []string) (tree string, filtered bool, _ error) {
	suspects := setOf(stripped)
	for _, file := range st.files {
		suspects[file.Path] = true
	}
	for _, path := range slices.Concat(v.unread, st.pristine, st.fromSetup) {
		delete(suspects, path)
	}
	converted, err := v.convertedFiles(ctx, v.tree, slices.Sorted(maps.Keys(suspects)), v.sourceOf)
	if err != nil || len(converted) == 0 {
		return "", false, err
	}
	_, twoWay, err := v.filteredFiles(ctx, converted)
	if err != nil {
		return "", false, err
	}
	if err := copyIndex(v.file("work"), v.file("verbatim")); err != nil {
		return "", false, err
	}
	err = v.inQuarantine(func() error {
		entries, err := v.exactEntries(ctx, converted)
		if err != nil {
			return err
		}
		git := v.git.withIndex(v.file("verbatim"))
		if err := updateEntries(ctx, git, entries); err != nil {
			return err
		}
		tree, err = git.text(ctx, "write-tree")
		return err
	})
	return tree, len(twoWay) > 0, err
}

// sourceOf returns the file from which the view's tree has a path: its copy, or the file itself.
func (v *view) sourceOf(path string) string {
	return cmp.Or(v.copies[path], filepath.Join(v.top, path))
}

// exactEntries stores regular files without conversion, and returns index entries for them.
func (v *view) exactEntries(ctx context.Context, paths []string) (entries []string, _ error) {
	objects, err := v.hashExactly(ctx, paths, "-w")
	if err != nil {
		return nil, err
	}
	for i, path := range paths {
		info, err := os.Lstat(v.sourceOf(path))
		if err != nil {
			return nil, err
		}
		entries = append(entries, gitMode(info)+" "+objects[i]+"\t"+path)
	}
	return entries, nil
}

// hashExactly returns the object ids of the bytes of regular files.
func (v *view) hashExactly(ctx context.Context, paths []string, options ...string) (objects []string, _ error) {
	for _, path := range busyFiles(v.top, paths, time.Now().Add(-busyWindow)) {
		if _, err := v.copyOf(path); err != nil {
			return nil, err
		}
	}
	for some := range slices.Chunk(paths, maxArguments) {
		args := slices.Concat([]string{"hash-object", "--no-filters"}, options, []string{"--"})
		for _, path := range some {
			args = append(args, v.sourceOf(path))
		}
		hashed, err := v.trees().lines(ctx, args...)
		if err != nil {
			return nil, err
		}
		objects = append(objects, hashed...)
	}
	return objects, nil
}

// convertedFiles gives those of the paths whose size on disk is not their size in a tree. locate finds a path's file.
func (v *view) convertedFiles(ctx context.Context, tree string, paths []string, locate func(string) string) (converted []string, _ error) {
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
	stored, err := v.trees().withStdin(names, "\x00").text(ctx, "cat-file", "-z", "--batch-check=%(objectsize)")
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

func updateEntries(ctx context.Context, git runner, entries []string) error {
	if len(entries) == 0 {
		return nil
	}
	return git.withStdin(entries, "\x00").run(ctx, "update-index", "-z", "--index-info")
}

// writeBlob writes a regular file below dir, with its bytes as they are stored.
func writeBlob(ctx context.Context, git runner, dir string, file replacement) error {
	target := filepath.Join(dir, file.path)
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return err
	}
	mode := os.FileMode(0o666)
	if file.mode == "100755" {
		mode = 0o777
	}
	out, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	return errors.Join(git.write(ctx, out, "cat-file", "blob", file.object), out.Close())
}
