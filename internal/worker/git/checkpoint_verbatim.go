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

	"github.com/andon/andon/api"
)

// Git may store a file otherwise than it is on disk: with other line ends, or
// through a filter that drops part of it. A checkpoint of such a file has a second
// parent, whose tree is the same but for the bytes of those files.

// strippedFiles gives the tracked files whose filter has no way back, such as one that
// drops a notebook's outputs. Even when git calls them unchanged, it lacks some of them.
func (v *view) strippedFiles(ctx context.Context) (paths []string, _ error) {
	filters, err := v.git.settings(ctx, `^filter\..*\.(clean|smudge)$`)
	oneWay := map[string]bool{}
	for key, command := range filters {
		if filter, cleans := strings.CutSuffix(key, ".clean"); cleans && command != "" && cmp.Or(filters[filter+".smudge"], "cat") == "cat" {
			oneWay[strings.TrimPrefix(filter, "filter.")] = true
		}
	}
	if err != nil || len(oneWay) == 0 {
		return nil, err
	}
	tracked, err := v.mirror().records(ctx, "ls-files", "-z")
	if err != nil || len(tracked) == 0 {
		return nil, err
	}
	attributes, err := v.mirror().withStdin(tracked, "\x00").text(ctx, "check-attr", "-z", "--stdin", "filter")
	for fields := range slices.Chunk(strings.Split(attributes, "\x00"), 3) { // PATH ATTRIBUTE VALUE
		if len(fields) == 3 && oneWay[fields[2]] {
			paths = append(paths, fields[0])
		}
	}
	return paths, err
}

// verbatimTree gives that tree, or "" if the view's own has every changed or stripped file at its true size.
func (v *view) verbatimTree(ctx context.Context, st status, stripped []string) (string, error) {
	suspects := setOf(stripped)
	for _, file := range st.files {
		suspects[file.Path] = true
	}
	for _, path := range v.unread {
		delete(suspects, path)
	}
	converted, err := v.convertedFiles(ctx, v.tree, slices.Sorted(maps.Keys(suspects)))
	if err != nil || len(converted) == 0 {
		return "", err
	}
	var entries []string
	for some := range slices.Chunk(converted, 100) {
		args := []string{"hash-object", "-w", "--no-filters", "--"}
		for _, file := range some {
			args = append(args, file.path)
		}
		objects, err := v.trees().lines(ctx, args...)
		if err != nil {
			return "", err
		}
		for i, object := range objects {
			entries = append(entries, some[i].mode+" "+object+"\t"+some[i].path)
		}
	}
	if err := copyIndex(v.file("work"), v.file("verbatim")); err != nil {
		return "", err
	}
	git := v.git.withIndex(v.file("verbatim"))
	if err := updateEntries(ctx, git, entries); err != nil {
		return "", err
	}
	return git.text(ctx, "write-tree")
}

// convertedFiles gives those of the paths whose size on disk is not their size in a tree.
func (v *view) convertedFiles(ctx context.Context, tree string, paths []string) (converted []replacement, _ error) {
	var files []replacement
	var names, sizes []string
	for _, path := range paths {
		info, err := os.Lstat(filepath.Join(v.top, path))
		if err != nil || !info.Mode().IsRegular() || info.Size() > api.MaxCheckpointFile {
			continue
		}
		mode := "100644"
		if info.Mode()&0o100 != 0 {
			mode = "100755"
		}
		files = append(files, replacement{path: path, mode: mode})
		names, sizes = append(names, tree+":"+path), append(sizes, strconv.FormatInt(info.Size(), 10))
	}
	if len(files) == 0 {
		return nil, nil
	}
	stored, err := v.trees().withStdin(names, "\x00").text(ctx, "cat-file", "-z", "--batch-check=%(objectsize)")
	for i, file := range files {
		var missing bool
		if stored, missing = strings.CutPrefix(stored, names[i]+" missing"); missing {
			stored = strings.TrimPrefix(stored, "\n")
			continue
		}
		var size string
		if size, stored, _ = strings.Cut(stored, "\n"); size != sizes[i] {
			converted = append(converted, file)
		}
	}
	return converted, err
}

func updateEntries(ctx context.Context, git runner, entries []string) error {
	return git.withStdin(entries, "\x00").run(ctx, "update-index", "-z", "--index-info")
}

// unconvert gives files that git has just checked out the bytes that they have in a tree.
func (v *view) unconvert(ctx context.Context, tree string, paths []string) error {
	top, err := os.OpenRoot(v.top)
	if err != nil {
		return err
	}
	defer top.Close()
	converted, err := v.convertedFiles(ctx, tree, paths)
	for i := 0; i < len(converted) && err == nil; i++ {
		var out *os.File
		path := converted[i].path
		if out, err = top.OpenFile(path, os.O_WRONLY|os.O_TRUNC, 0); err == nil {
			err = errors.Join(v.trees().write(ctx, out, "cat-file", "blob", tree+":"+path), out.Close())
		}
	}
	return err
}
