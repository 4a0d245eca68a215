package remove

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/git/internal/secretscan"
	"github.com/andon/andon/internal/git/internal/snapshot"
	"github.com/andon/andon/internal/git/internal/strutil"
)

// keepExactBytes makes the removal save the exact bytes that are on disk, and keeps secrets out of every ref. The
// trash commit gets the bytes that a one-way filter would strip. Any other file that the commit does not have
// exactly goes to the trash folder.
func (f *findings) keepExactBytes(ctx context.Context, v *snapshot.View, st snapshot.Status, saving bool) error {
	committing := saving && f.needsCommit
	private := map[string]bool{}
	if committing {
		secrets, err := secretscan.Added(ctx, v.Git, f.head, f.tree)
		if err != nil {
			return err
		}
		private = strutil.Set(secrets)
	}
	if f.onDisk {
		exact, err := f.sortConverted(ctx, v, st, committing, private)
		if err != nil {
			return err
		}
		f.tree, err = gitcmd.EditTree(ctx, v.Git, f.tree, exact)
		if err != nil {
			return err
		}
	}
	if !committing {
		return nil
	}
	return f.takeOutSecrets(ctx, v, slices.Sorted(maps.Keys(private)))
}

// sortConverted handles the files that git would store with other bytes than they have on disk. It returns index
// entries for those that go in the trash commit, and adds the others to the leftovers.
func (f *findings) sortConverted(ctx context.Context, v *snapshot.View, st snapshot.Status, committing bool, secrets map[string]bool) (entries []string, _ error) {
	suspects, err := v.StrippedFiles(ctx)
	if err != nil {
		return nil, err
	}
	for _, file := range st.Files {
		suspects = append(suspects, file.Path)
	}
	converted, err := filesUnlikeTheirBlobs(ctx, v, suspects)
	if err != nil {
		return nil, err
	}
	oneWay, _, err := v.FilteredFiles(ctx, converted)
	if err != nil {
		return nil, err
	}
	inFolder := maps.Clone(secrets)
	var inCommit []string
	for _, name := range converted {
		switch {
		case !committing:
			inFolder[name] = oneWay[name]
		case oneWay[name] && !secrets[name] && !secretscan.LikelyOnDisk(v.Top, name):
			inCommit = append(inCommit, name)
		default:
			inFolder[name] = true
		}
	}
	entries, err = v.ExactEntries(ctx, inCommit)
	if err != nil {
		return nil, err
	}
	for _, name := range st.FromSetup {
		if !inFolder[name] && fsutil.Exists(filepath.Join(v.Top, name)) {
			f.leftovers = append(f.leftovers, leftover{from: filepath.Join(v.Top, name), to: filepath.Join(filesDir, name)})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(inFolder)) {
		file := filepath.Join(v.Top, name)
		if inFolder[name] && fsutil.Exists(file) && !slices.Contains(v.Unread, name) { // An unread file is a leftover already.
			f.leftovers = append(f.leftovers, leftover{from: file, to: filepath.Join(filesDir, name), work: true})
		}
	}
	return entries, nil
}

// filesUnlikeTheirBlobs returns the regular files among the paths whose bytes differ from their blob in the view's
// work index.
func filesUnlikeTheirBlobs(ctx context.Context, v *snapshot.View, paths []string) (unlike []string, _ error) {
	if len(paths) == 0 {
		return nil, nil
	}
	entries, err := v.WithWorkIndex().Records(ctx, "ls-files", "-z", "--stage")
	if err != nil {
		return nil, err
	}
	wanted := strutil.Set(paths)
	unread := strutil.Set(v.Unread)
	var names, blobs []string
	for _, entry := range entries { // MODE OBJECT STAGE \t PATH
		head, name, _ := strings.Cut(entry, "\t")
		if !wanted[name] || unread[name] {
			continue
		}
		if info, err := os.Lstat(filepath.Join(v.Top, name)); err == nil && info.Mode().IsRegular() {
			names = append(names, name)
			blobs = append(blobs, strings.Fields(head)[1])
		}
	}
	onDisk, err := v.HashExactly(ctx, names)
	for i, object := range onDisk {
		if object != blobs[i] {
			unlike = append(unlike, names[i])
		}
	}
	return unlike, err
}

// takeOutSecrets removes new secrets from the trees, and records the secrets whose only copy is in the index.
func (f *findings) takeOutSecrets(ctx context.Context, v *snapshot.View, secrets []string) (err error) {
	whole := f.tree
	f.tree, err = gitcmd.TreeWithout(ctx, v.Git, whole, secrets)
	if err != nil || f.stagedTree == "" {
		return err
	}
	staged, err := secretscan.Added(ctx, v.Git, f.head, f.stagedTree)
	if err != nil {
		return err
	}
	public, err := gitcmd.TreeWithout(ctx, v.Git, f.stagedTree, staged)
	if err != nil {
		return err
	}
	f.stagedSecrets, err = gitcmd.Changes(ctx, v.Git, public, f.stagedTree)
	if err != nil {
		return err
	}
	if f.onDisk {
		differing, err := gitcmd.Changes(ctx, v.Git, whole, f.stagedTree)
		if err != nil {
			return err
		}
		differs := gitcmd.PathsOf(differing)
		f.stagedSecrets = slices.DeleteFunc(f.stagedSecrets, func(file gitcmd.Change) bool { return !differs[file.Path] })
	}
	f.stagedTree = public
	return nil
}
