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

// FingerprintChanges stands for the files that differ from the index. It is empty if one is not settled.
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

// TreeHas reports whether the tree was made from just these changes.
func (v *View) TreeHas(changes string) bool {
	return v.overlay != nil && changes != "" && changes == v.treeChanges
}

// inQuarantine makes the objects that write stores reach the repository only if it succeeds. A git that
// dies on a full disk or a shrinking file would otherwise leave its temporary files there.
func (v *View) inQuarantine(write func() error) error {
	if v.privateObjects {
		return write()
	}
	objects := filepath.Join(layout.CommonDirOf(v.GitDir), "objects")
	// After a kill, the view's next use deletes it. So does git gc, because of its prefix.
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

// WriteTree sets v.tree to the files on disk, less the ignored ones. It is what
// `git add --all` would give, but outlasts the files that make that command fail.
func (v *View) WriteTree(ctx context.Context, st Status) error {
	changes := v.FingerprintChanges(st)
	if v.TreeHas(changes) {
		return nil
	}
	v.treeChanges = changes
	err := v.updateWorkIndex(ctx, st, st.began)
	for attempt := 0; attempt < 2 && isGitFailure(err); attempt++ {
		err = os.RemoveAll(v.File("work.lock"))
		if err == nil { // A git that crashed leaves its lock.
			err = v.updateWorkIndex(ctx, st, st.began.Add(-busyWindow))
		}
	}
	if err != nil {
		v.treeChanges = ""
	}
	return err
}

// updateWorkIndex updates the work index.
func (v *View) updateWorkIndex(ctx context.Context, st Status, busySince time.Time) error {
	previous := v.overlay
	if previous != nil && len(previous) == 0 && len(st.Files) == 0 {
		return nil
	}
	v.overlay, v.Unread = nil, nil
	if st.ignoresAny(previous) || v.hasUnchangedFolder(previous, st) {
		previous = nil // Adding such a file again would not bring back its staged version.
	}
	if previous == nil {
		v.removed = nil
		if err := fsutil.CopyIndex(v.File("mirror"), v.File("work")); err != nil {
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
			v.Unread = append(v.Unread, path)
			if overlay[path] {
				remove = append(remove, path) // It may have been smaller.
			}
		case absent:
			remove = append(remove, path)
		case unreadable:
			v.Unread = append(v.Unread, path)
		}
	}
	for _, file := range st.Files {
		path, untracked := strings.TrimSuffix(file.Path, "/"), file.Index == "?"
		if file.Worktree == " " {
			continue
		}
		overlay[path] = untracked
		if file.Worktree == "R" {
			overlay[file.OldPath] = false
			remove = append(remove, file.OldPath)
		}
		if file.Worktree == "D" && !IsUnmerged(file) {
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

// hasUnchangedFolder reports whether a tracked path that was laid over the index is now an unchanged folder.
// That is a submodule, and if it has been emptied then only the index still has its commit.
func (v *View) hasUnchangedFolder(previous map[string]bool, st Status) bool {
	changed := map[string]bool{}
	for _, file := range st.Files {
		changed[file.Path] = file.Worktree != " "
	}
	for path, untracked := range previous {
		if untracked || changed[path] {
			continue
		}
		if info, err := os.Lstat(filepath.Join(v.Top, path)); err == nil && info.IsDir() {
			return true
		}
	}
	return false
}

// store changes the work index, and sets v.tree from it.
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
	// Until the index is newer than a file, git rehashes that file to be sure of it.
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

// newRemovals leaves out what the last overlay removed, which mostly spares a rewrite of the index.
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

type fileCondition int

const (
	storable fileCondition = iota
	absent
	unreadable
	outOfBounds
)

func (v *View) examine(ctx context.Context, path string) (_ fileCondition, size int64) {
	path = filepath.Join(v.Top, path)
	info, err := os.Lstat(path)
	switch {
	case os.IsPermission(err):
		return unreadable, 0
	case err != nil:
		return absent, 0
	case v.Bounded && (info.Size() > api.MaxCheckpointFile || info.IsDir() && fsutil.Exists(filepath.Join(path, ".git"))):
		return outOfBounds, 0
	case info.IsDir(): // a repository, which git stores as its HEAD commit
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

// StagedTree writes the index as a tree, without the paths that are in conflict:
// each side of those is in a commit.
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

const codeTooMuch = "too_much_to_save"
