package git

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/andon/andon/api"
)

// writeTree sets v.tree to the files on disk, less the ignored ones. It is what
// `git add --all` would give, but outlasts the files that make that command fail.
func (v *view) writeTree(ctx context.Context, st status) error {
	changes := v.fingerprintChanges(st)
	if v.treeHas(changes) {
		return nil
	}
	v.treeChanges = changes
	err := v.layOver(ctx, st, st.began)
	for attempt := 0; attempt < 2 && isGitFailure(err); attempt++ {
		err = os.RemoveAll(v.file("work.lock"))
		if err == nil { // A git that crashed leaves its lock.
			err = v.layOver(ctx, st, st.began.Add(-busyWindow))
		}
	}
	if err != nil {
		v.treeChanges = ""
	}
	return err
}

// layOver updates the work index.
func (v *view) layOver(ctx context.Context, st status, busySince time.Time) error {
	previous := v.overlay
	if previous != nil && len(previous) == 0 && len(st.files) == 0 {
		return nil
	}
	v.overlay, v.unread = nil, nil
	if st.discountsAny(previous) || v.hasSettledFolder(previous, st) {
		previous = nil // Adding such a file again would not bring back its staged version.
	}
	if previous == nil {
		v.removed = nil
		if err := copyIndex(v.file("mirror"), v.file("work")); err != nil {
			return err
		}
	}

	overlay := map[string]bool{}
	var add, remove []string
	var size int64
	place := func(path string) {
		switch condition, bytes := v.examine(ctx, path); condition {
		case storable:
			add, size = append(add, path), size+bytes
		case outOfBounds:
			v.unread = append(v.unread, path)
			if overlay[path] {
				remove = append(remove, path) // It may have been smaller.
			}
		case absent:
			remove = append(remove, path)
		case unreadable:
			v.unread = append(v.unread, path)
		}
	}
	for _, file := range st.files {
		path, untracked := strings.TrimSuffix(file.Path, "/"), file.Index == "?"
		if file.Worktree == " " {
			continue
		}
		overlay[path] = untracked
		if file.Worktree == "R" {
			overlay[file.OldPath] = false
			remove = append(remove, file.OldPath)
		}
		if file.Worktree == "D" && !isUnmerged(file) {
			remove = append(remove, path) // even if a folder, or a link above it, has taken its place
		} else {
			place(path)
		}
	}
	for path, untracked := range previous {
		if _, still := overlay[path]; still {
			continue
		}
		if untracked {
			remove = append(remove, path) // deleted, or ignored by now
		} else {
			place(path) // back to what is staged
		}
	}
	if v.bounded && size > api.MaxCheckpoint {
		return api.Conflict(codeTooMuch, "the changed files come to %d MiB, and a checkpoint holds %d at most", size>>20, api.MaxCheckpoint>>20).
			WithHint("commit them, or list those that are not work in .gitignore")
	}

	err := v.inQuarantine(func() error { return v.store(ctx, add, remove, busySince) })
	if err == nil {
		v.overlay = overlay
	}
	return err
}

// hasSettledFolder reports whether a tracked path that was laid over the index is now an unchanged folder.
// That is a submodule, and if it has been emptied then only the index still has its commit.
func (v *view) hasSettledFolder(previous map[string]bool, st status) bool {
	changed := map[string]bool{}
	for _, file := range st.files {
		changed[file.Path] = file.Worktree != " "
	}
	for path, untracked := range previous {
		if untracked || changed[path] {
			continue
		}
		if info, err := os.Lstat(filepath.Join(v.top, path)); err == nil && info.IsDir() {
			return true
		}
	}
	return false
}

// store changes the work index, and sets v.tree from it.
func (v *view) store(ctx context.Context, add, remove []string, busySince time.Time) error {
	if err := v.dropCopies(); err != nil {
		return err
	}
	if err := updateIndex(ctx, v.work(), v.newRemovals(remove, add), "--force-remove"); err != nil {
		return err
	}
	slices.Sort(add)
	busy := busyFiles(v.top, add, busySince)
	isBusy := setOf(busy)
	quiet := slices.DeleteFunc(add, func(path string) bool { return isBusy[path] })
	// Until the index is newer than a file, git rehashes that file to be sure of it.
	if err := updateIndex(ctx, v.work(), quiet, "--add", "--remove", "--replace", "--force-write-index"); err != nil {
		return err
	}
	if err := v.addCopies(ctx, busy); err != nil {
		return err
	}
	tree, err := v.work().text(ctx, "write-tree")
	if err == nil {
		v.tree = tree
	}
	return err
}

// newRemovals leaves out what the last overlay removed, which mostly spares a rewrite of the index.
func (v *view) newRemovals(remove, add []string) (fresh []string) {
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

type condition int

const (
	storable condition = iota
	absent
	unreadable
	outOfBounds
)

func (v *view) examine(ctx context.Context, path string) (_ condition, size int64) {
	path = filepath.Join(v.top, path)
	info, err := os.Lstat(path)
	switch {
	case os.IsPermission(err):
		return unreadable, 0
	case err != nil:
		return absent, 0
	case v.bounded && (info.Size() > api.MaxCheckpointFile || info.IsDir() && exists(filepath.Join(path, ".git"))):
		return outOfBounds, 0
	case info.IsDir(): // a repository, which git stores as its HEAD commit
		if head, _ := inCheckout(path, filepath.Join(path, ".git")).resolve(ctx, "HEAD"); head == "" {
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

// stagedTree writes the index as a tree, without the paths that are in conflict:
// each side of those is in a commit.
func (v *view) stagedTree(ctx context.Context) (string, error) {
	if err := copyIndex(filepath.Join(v.gitDir, "index"), v.file("staged")); err != nil {
		return "", err
	}
	git := v.git.withIndex(v.file("staged"))
	unmerged, err := git.records(ctx, "ls-files", "-z", "--unmerged")
	if err != nil {
		return "", err
	}
	for i, entry := range unmerged {
		_, unmerged[i], _ = strings.Cut(entry, "\t")
	}
	if err := updateIndex(ctx, git, unmerged, "--force-remove"); err != nil {
		return "", err
	}
	return git.text(ctx, "write-tree")
}

// treeOf gives a commit's tree, or the empty tree for no commit.
func treeOf(ctx context.Context, git runner, commit string) (string, error) {
	if commit == "" {
		return git.text(ctx, "hash-object", "-t", "tree", "--stdin")
	}
	return git.text(ctx, "rev-parse", "--verify", commit+"^{tree}")
}
