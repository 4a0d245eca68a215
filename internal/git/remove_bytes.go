package git

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// keepExactBytes makes sure that removal saves the bytes that are on disk, and puts no secret under a ref.
// The trash commit gets what a one-way filter would strip. Any other file that it lacks exactly goes to the trash folder.
func (f *findings) keepExactBytes(ctx context.Context, v *view, st status, saving bool) error {
	committing := saving && f.needsCommit
	private := map[string]bool{}
	if committing {
		secrets, err := newSecrets(ctx, v.git, f.head, f.tree)
		if err != nil {
			return err
		}
		private = setOf(secrets)
	}
	if f.onDisk {
		exact, err := f.sortConverted(ctx, v, st, committing, private)
		if err != nil {
			return err
		}
		f.tree, err = editTree(ctx, v.git, f.tree, exact)
		if err != nil {
			return err
		}
	}
	if !committing {
		return nil
	}
	return f.takeOutSecrets(ctx, v, slices.Sorted(maps.Keys(private)))
}

// sortConverted returns index entries for the bytes that go in the trash commit, and makes leftovers of the other files.
func (f *findings) sortConverted(ctx context.Context, v *view, st status, committing bool, secrets map[string]bool) (entries []string, _ error) {
	suspects, err := v.strippedFiles(ctx)
	if err != nil {
		return nil, err
	}
	for _, file := range st.files {
		suspects = append(suspects, file.Path)
	}
	converted, err := v.filesUnlikeTheirBlobs(ctx, suspects)
	if err != nil {
		return nil, err
	}
	oneWay, _, err := v.filteredFiles(ctx, converted)
	if err != nil {
		return nil, err
	}
	inFolder := maps.Clone(secrets)
	var inCommit []string
	for _, name := range converted {
		switch {
		case !committing:
			inFolder[name] = oneWay[name]
		case oneWay[name] && !secrets[name] && !looksSecretOnDisk(v.top, name):
			inCommit = append(inCommit, name)
		default:
			inFolder[name] = true
		}
	}
	entries, err = v.exactEntries(ctx, inCommit)
	if err != nil {
		return nil, err
	}
	for _, name := range st.fromSetup {
		if !inFolder[name] && exists(filepath.Join(v.top, name)) {
			f.leftovers = append(f.leftovers, leftover{from: filepath.Join(v.top, name), to: filepath.Join(filesDir, name)})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(inFolder)) {
		file := filepath.Join(v.top, name)
		if inFolder[name] && exists(file) && !slices.Contains(v.unread, name) { // An unread file is a leftover already.
			f.leftovers = append(f.leftovers, leftover{from: file, to: filepath.Join(filesDir, name), work: true})
		}
	}
	return entries, nil
}

// filesUnlikeTheirBlobs returns the regular files among the paths whose bytes are not those in the work index.
func (v *view) filesUnlikeTheirBlobs(ctx context.Context, paths []string) (unlike []string, _ error) {
	if len(paths) == 0 {
		return nil, nil
	}
	entries, err := v.work().records(ctx, "ls-files", "-z", "--stage")
	if err != nil {
		return nil, err
	}
	wanted, unread := setOf(paths), setOf(v.unread)
	var names, blobs []string
	for _, entry := range entries { // MODE OBJECT STAGE \t PATH
		head, name, _ := strings.Cut(entry, "\t")
		if !wanted[name] || unread[name] {
			continue
		}
		if info, err := os.Lstat(filepath.Join(v.top, name)); err == nil && info.Mode().IsRegular() {
			names, blobs = append(names, name), append(blobs, strings.Fields(head)[1])
		}
	}
	onDisk, err := v.hashExactly(ctx, names)
	for i, object := range onDisk {
		if object != blobs[i] {
			unlike = append(unlike, names[i])
		}
	}
	return unlike, err
}

// takeOutSecrets removes new secrets from the trees, and notes those whose only copy is in the index.
func (f *findings) takeOutSecrets(ctx context.Context, v *view, secrets []string) (err error) {
	whole := f.tree
	f.tree, err = treeWithout(ctx, v.git, whole, secrets)
	if err != nil || f.stagedTree == "" {
		return err
	}
	staged, err := newSecrets(ctx, v.git, f.head, f.stagedTree)
	if err != nil {
		return err
	}
	public, err := treeWithout(ctx, v.git, f.stagedTree, staged)
	if err != nil {
		return err
	}
	f.stagedSecrets, err = replacements(ctx, v.git, public, f.stagedTree)
	if err != nil {
		return err
	}
	if f.onDisk {
		differing, err := replacements(ctx, v.git, whole, f.stagedTree)
		if err != nil {
			return err
		}
		apart := pathsOf(differing)
		f.stagedSecrets = slices.DeleteFunc(f.stagedSecrets, func(file replacement) bool { return !apart[file.path] })
	}
	f.stagedTree = public
	return nil
}
