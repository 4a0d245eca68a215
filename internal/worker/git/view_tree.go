package git

import (
	"context"
	"errors"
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
	err := v.layOver(ctx, st, time.Time{})
	if err != nil {
		v.treeChanges = ""
	}
	if _, failed := errors.AsType[*failure](err); failed {
		// git gives up on a file that shrinks or goes as it reads. Files that are
		// being written just now can wait for the next look.
		err = v.layOver(ctx, st, time.Now().Add(-2*time.Second))
	}
	return err
}

// layOver updates the work index. If settled is set, it leaves out the files written since.
func (v *view) layOver(ctx context.Context, st status, settled time.Time) error {
	previous := v.overlay
	if previous != nil && len(previous) == 0 && len(st.files) == 0 {
		return nil
	}
	v.overlay, v.unread = nil, nil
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
		switch condition, bytes := v.examine(ctx, path, settled); condition {
		case storable:
			add, size = append(add, path), size+bytes
		case outOfBounds:
			if v.unread = append(v.unread, path); overlay[path] {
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

	if err := updateIndex(ctx, v.work(), v.newRemovals(remove, add), "--force-remove"); err != nil {
		return err
	}
	// Until the index is newer than a file, git rehashes that file to be sure of it.
	slices.Sort(add)
	if err := updateIndex(ctx, v.work(), add, "--add", "--remove", "--replace", "--force-write-index"); err != nil {
		return err
	}
	tree, err := v.work().text(ctx, "write-tree")
	if err == nil {
		v.overlay, v.tree = overlay, tree
	}
	return err
}

// newRemovals leaves out what the last overlay removed, which mostly spares a rewrite of the index.
func (v *view) newRemovals(remove, add []string) (fresh []string) {
	before := v.removed
	v.removed = map[string]bool{}
	for _, path := range remove {
		if v.removed[path] = true; !before[path] {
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

func (v *view) examine(ctx context.Context, path string, settled time.Time) (_ condition, size int64) {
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
	case unix.Access(path, unix.R_OK) != nil, !settled.IsZero() && info.ModTime().After(settled):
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
