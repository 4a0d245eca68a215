package snapshot

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/git/internal/layout"
	"github.com/andon/andon/internal/git/internal/strutil"
)

const codeTooMuch = "too_much_to_save"

// WriteTree sets v.Tree to a tree of the files on disk, without the ignored ones. That is what `git add --all` would
// stage, but it also succeeds when some files can't be read or are being written.
func (v *View) WriteTree(ctx context.Context, st Status) error {
	changes := v.FingerprintChanges(st)
	if v.IsTreeCurrent(changes) {
		return nil
	}
	v.treeChanges = changes
	err := v.updateWorkIndex(ctx, st, st.began)
	const maxRetries = 2
	for attempt := 0; attempt < maxRetries && isGitFailure(err); attempt++ {
		err = os.RemoveAll(v.File(workIndexFile + ".lock")) // A git that crashed leaves its lock file.
		if err == nil {
			err = v.updateWorkIndex(ctx, st, st.began.Add(-busyWindow))
		}
	}
	if err != nil {
		v.treeChanges = ""
	}
	return err
}

// FingerprintChanges returns a fingerprint of the files that differ from the index. It returns "" if one of them was
// written too recently for the fingerprint to be reliable.
func (v *View) FingerprintChanges(st Status) string {
	digest := sha256.New()
	for _, file := range st.Files {
		if file.Worktree == " " {
			continue
		}
		id, settled := fsutil.Fingerprint(filepath.Join(v.Top, file.Path))
		if !settled {
			return ""
		}
		fmt.Fprintf(digest, "%q %s\n", file, id)
	}
	return string(digest.Sum(nil))
}

// IsTreeCurrent reports whether Tree was made from exactly the changes with this fingerprint.
func (v *View) IsTreeCurrent(changes string) bool {
	return v.overlay != nil && changes != "" && changes == v.treeChanges
}

// updateWorkIndex brings the work index and v.Tree up to date. It changes only the paths that differ from the index
// now, or that differed at the last call.
func (v *View) updateWorkIndex(ctx context.Context, st Status, busySince time.Time) error {
	previous := v.overlay
	if previous != nil && len(previous) == 0 && len(st.Files) == 0 {
		return nil
	}
	v.overlay = nil
	v.Unread = nil
	if st.ignoresAny(previous) || hasRevertedPath(previous, st) {
		// Start again from the index copy, because adding such a path from the disk may not bring back its staged
		// version. A file may have changed again since `git status`, and a submodule may have been emptied.
		previous = nil
	}
	if previous == nil {
		v.removed = nil
		if err := fsutil.CopyIndex(v.File(indexCopyFile), v.File(workIndexFile)); err != nil {
			return err
		}
	}

	overlay := map[string]bool{}
	var add, remove []string
	var size int64
	place := func(path string) {
		switch condition, bytes := v.conditionOf(ctx, path); condition {
		case storable:
			add = append(add, path)
			size += bytes
		case outOfBounds:
			v.Unread = append(v.Unread, path)
			if overlay[path] {
				remove = append(remove, path) // An earlier, smaller version may be in the work index.
			}
		case absent:
			remove = append(remove, path)
		case unreadable:
			v.Unread = append(v.Unread, path)
		}
	}
	for _, file := range st.Files {
		path := strings.TrimSuffix(file.Path, "/")
		untracked := file.Index == "?"
		if file.Worktree == " " {
			continue
		}
		overlay[path] = untracked
		if file.Worktree == "R" {
			overlay[file.OldPath] = false
			remove = append(remove, file.OldPath)
		}
		if file.Worktree == "D" && !IsUnmerged(file) {
			remove = append(remove, path) // even if a folder has replaced it, or a link has replaced a folder above it
		} else {
			place(path)
		}
	}
	for path := range previous {
		if _, still := overlay[path]; !still {
			remove = append(remove, path) // an untracked file that is deleted, or ignored by now
		}
	}
	if v.Bounded && size > api.MaxCheckpoint {
		return api.Conflict(codeTooMuch, "the changed files come to %d MiB, and a checkpoint holds %d at most", size>>20, api.MaxCheckpoint>>20).
			WithHint("commit them, or list those that are not work in .gitignore")
	}

	err := v.inQuarantine(func() error { return v.store(ctx, add, remove, busySince) })
	if err == nil {
		v.overlay = overlay
	}
	return err
}

// hasRevertedPath reports whether a tracked path of the previous overlay no longer differs from the index.
func hasRevertedPath(previous map[string]bool, st Status) bool {
	changed := map[string]bool{}
	for _, file := range st.Files {
		changed[file.Path] = file.Worktree != " "
		if file.Worktree == "R" {
			changed[file.OldPath] = true
		}
	}
	for path, untracked := range previous {
		if !untracked && !changed[path] {
			return true
		}
	}
	return false
}

// store adds and removes paths in the work index, and writes it as v.Tree.
func (v *View) store(ctx context.Context, add, remove []string, busySince time.Time) error {
	if err := v.dropCopies(); err != nil {
		return err
	}
	if err := gitcmd.UpdateIndex(ctx, v.WithWorkIndex(), v.newRemovals(remove, add), "--force-remove"); err != nil {
		return err
	}
	slices.Sort(add)
	busy := fsutil.ChangedSince(v.Top, add, busySince)
	isBusy := strutil.Set(busy)
	quiet := slices.DeleteFunc(add, func(path string) bool { return isBusy[path] })
	// Git hashes a file again until the index is newer than the file, so the index is written even if nothing
	// changed.
	if err := gitcmd.UpdateIndex(ctx, v.WithWorkIndex(), quiet, "--add", "--remove", "--replace", "--force-write-index"); err != nil {
		return err
	}
	if err := v.addCopies(ctx, busy); err != nil {
		return err
	}
	tree, err := v.WithWorkIndex().Text(ctx, "write-tree")
	if err == nil {
		v.Tree = tree
	}
	return err
}

// newRemovals returns the paths to remove that the last call did not remove already. That often saves a rewrite of
// the index.
func (v *View) newRemovals(remove, add []string) (fresh []string) {
	before := v.removed
	v.removed = map[string]bool{}
	for _, path := range remove {
		v.removed[path] = true
		if !before[path] {
			fresh = append(fresh, path)
		}
	}
	for _, path := range add {
		delete(v.removed, path)
	}
	return fresh
}

// inQuarantine runs write with a temporary object store, and moves the new objects to the repository only if write
// succeeds. A git that crashes on a full disk or a shrinking file would otherwise leave its temporary files in the
// repository.
func (v *View) inQuarantine(write func() error) error {
	if v.privateObjects {
		return write()
	}
	objects := filepath.Join(layout.CommonDirOf(v.GitDir), "objects")
	// After a kill, the view's next use deletes this folder. So does `git gc`, because of the prefix tmp_.
	dir := filepath.Join(objects, "tmp_andon_"+v.ID())
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := fsutil.WriteBelow(dir, "info/alternates", []byte("..\n")); err != nil {
		return err
	}
	outside := v.Git
	v.Git = outside.WithEnv("GIT_OBJECT_DIRECTORY=" + dir)
	err := write()
	v.Git = outside
	if err != nil {
		return err
	}
	return fsutil.TransferObjects(dir, objects, os.Rename)
}

// fileCondition says whether a path can go in the tree.
type fileCondition int

const (
	storable fileCondition = iota
	absent
	unreadable
	outOfBounds // too large, or a nested repository, in a Bounded view
)

// conditionOf returns the condition of a path, and the size of a file that can be stored.
func (v *View) conditionOf(ctx context.Context, path string) (_ fileCondition, size int64) {
	path = filepath.Join(v.Top, path)
	info, err := os.Lstat(path)
	switch {
	case os.IsPermission(err):
		return unreadable, 0
	case err != nil:
		return absent, 0
	case v.Bounded && (info.Size() > api.MaxCheckpointFile || info.IsDir() && fsutil.Exists(filepath.Join(path, ".git"))):
		return outOfBounds, 0
	case info.IsDir(): // a nested repository, which git stores as its HEAD commit
		if head, _ := gitcmd.InCheckout(path, filepath.Join(path, ".git")).Resolve(ctx, "HEAD"); head == "" {
			return absent, 0
		}
	case info.Mode().Type() == fs.ModeSymlink:
	case !info.Mode().IsRegular():
		return absent, 0
	case unix.Access(path, unix.R_OK) != nil:
		return unreadable, 0
	}
	return storable, info.Size()
}

// StagedTree writes the real index as a tree. It leaves out the paths that are in conflict, because each side of a
// conflict is already in a commit.
func (v *View) StagedTree(ctx context.Context) (string, error) {
	if err := fsutil.CopyIndex(filepath.Join(v.GitDir, "index"), v.File("staged")); err != nil {
		return "", err
	}
	runner := v.Git.WithIndex(v.File("staged"))
	unmerged, err := runner.Records(ctx, "ls-files", "-z", "--unmerged")
	if err != nil {
		return "", err
	}
	for i, entry := range unmerged {
		_, unmerged[i], _ = strings.Cut(entry, "\t")
	}
	if err := gitcmd.UpdateIndex(ctx, runner, unmerged, "--force-remove"); err != nil {
		return "", err
	}
	return runner.Text(ctx, "write-tree")
}
