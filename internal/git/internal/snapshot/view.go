// Package snapshot writes the files of a checkout as a git tree, without changing the checkout or its index. Diffs,
// checkpoints, landings and the trash are all made from such a tree. It runs in the worker.
//
// Start with [View.Status] and [View.WriteTree]. The other files handle what makes that hard: files that change
// while git reads them, files that only look modified, and filters that change what git stores.
package snapshot

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
)

// maxArguments is the most paths that go on one command line.
const maxArguments = 100

// The view's files, in View.Dir.
const (
	indexCopyFile = "mirror"
	workIndexFile = "work"
	copiesDir     = "copies"
)

// View reads one checkout. It has two private indexes, whose stat data lets git skip unchanged files:
// the index copy, which is a copy of the real index, and the work index, which is the index copy with
// the files on disk added. A View is not safe for concurrent use.
type View struct {
	Git    gitcmd.Runner // runs git in the checkout, with its real index
	Top    string
	GitDir string
	Dir    string // the folder for the view's own files, usually inside the session's scratch folder

	// Bounded keeps large files and nested repositories out of the tree, and lists them in Unread.
	Bounded bool

	// Status sets these.
	CopiedIndex   fs.FileInfo // the real index when it was copied; nil if it must be copied again
	HasSubmodules bool

	// WriteTree sets these.
	Tree   string
	Unread []string // the changed paths that were left out of Tree: unreadable, or excluded by Bounded

	privateObjects bool              // set by KeepObjectsPrivate
	indexDigest    [sha256.Size]byte // a digest of the index copy's entries
	contents       *contentCache
	pristine       *pristineFinder
	pins           pinCache

	// overlay has the paths at which the work index differs from the index copy. The value is true
	// for an untracked path. The map is nil if there is no valid work index.
	overlay     map[string]bool
	treeChanges string            // the fingerprint of the changes that Tree was made from
	removed     map[string]bool   // the paths that the work index is known to lack
	copies      map[string]string // the private copies that the work index has in place of busy files, by path
}

// New returns a view of the checkout at top. It empties dir, which becomes View.Dir. The view
// writes objects to the repository, unless KeepObjectsPrivate is called.
func New(top, gitDir, dir string) (*View, error) {
	if err := os.RemoveAll(dir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	v := &View{Git: gitcmd.InCheckout(top, gitDir), Top: top, GitDir: gitDir, Dir: dir}
	v.contents = &contentCache{top: top, known: map[string]knownContent{}}
	v.pristine = &pristineFinder{top: top, dir: v.File("checked-out"), contents: v.contents, checkedOut: map[string]content{}}
	v.pins = pinCache{}
	v.copies = map[string]string{}
	// Andon's data folder may be inside the checkout, for example if the home folder is a repository.
	return v, os.WriteFile(v.File(".gitignore"), []byte("*\n"), 0o600)
}

// File returns the path of a file in v.Dir.
func (v *View) File(name string) string { return filepath.Join(v.Dir, name) }

// ID returns a name for the view's temporary folders in places that other views share. It stays the same after a
// restart.
func (v *View) ID() string { return fmt.Sprintf("%.6x", sha256.Sum256([]byte(v.Dir))) }

// ObjectDir returns the private object store. It exists only after KeepObjectsPrivate.
func (v *View) ObjectDir() string { return v.File("objects") }

// HasIndexCopy reports whether the copy of the index exists. The copy is missing if someone has deleted v.Dir.
func (v *View) HasIndexCopy() bool { return fsutil.Exists(v.File(indexCopyFile)) }

// WithIndexCopy returns a Runner that uses the index copy.
func (v *View) WithIndexCopy() gitcmd.Runner { return v.Git.WithIndex(v.File(indexCopyFile)) }

// WithWorkIndex returns a Runner that uses the work index.
func (v *View) WithWorkIndex() gitcmd.Runner { return v.Git.WithIndex(v.File(workIndexFile)) }

// WithoutIndex returns a Runner with an empty index. Use it to compare trees, where git would otherwise read a large
// index that it does not need.
func (v *View) WithoutIndex() gitcmd.Runner { return v.Git.WithIndex(v.File("no-index")) }

// KeepObjectsPrivate makes the view write new objects to a private store, which uses the repository's store as an
// alternate.
func (v *View) KeepObjectsPrivate(commonDir string) error {
	v.privateObjects = true
	v.Git = v.Git.WithEnv("GIT_OBJECT_DIRECTORY="+v.ObjectDir()).
		WithConfig("core.fsync=none", "core.looseCompression=1", "lfs.storage="+v.File("lfs"))
	if err := os.MkdirAll(v.File("objects/info"), 0o700); err != nil {
		return err
	}
	return os.WriteFile(v.File("objects/info/alternates"), []byte(filepath.Join(commonDir, "objects")+"\n"), 0o600)
}

// refreshIndexCopy copies the real index again if it has changed.
func (v *View) refreshIndexCopy(ctx context.Context) error {
	index := filepath.Join(v.GitDir, "index")
	now, err := os.Stat(index)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	was := v.CopiedIndex
	if was != nil && now != nil && os.SameFile(was, now) && was.ModTime().Equal(now.ModTime()) && was.Size() == now.Size() {
		return nil
	}
	v.CopiedIndex = nil
	if err := fsutil.CopyIndex(index, v.File(indexCopyFile)); err != nil {
		return err
	}
	entries, err := v.WithIndexCopy().Records(ctx, "ls-files", "-z", "--stage", "-v")
	if err != nil {
		return err
	}

	// The flags assume-unchanged and skip-worktree would hide edits, so they are cleared in the copy.
	var assumed, skipped []string
	v.HasSubmodules = false
	for _, entry := range entries { // TAG MODE OBJECT STAGE \t PATH
		_, path, _ := strings.Cut(entry, "\t")
		tag := entry[0]
		if tag == 'h' || tag == 's' {
			assumed = append(assumed, path)
		}
		// In a sparse checkout, a skipped file that is absent has not been deleted.
		if (tag == 'S' || tag == 's') && fsutil.Exists(filepath.Join(v.Top, path)) {
			skipped = append(skipped, path)
		}
		v.HasSubmodules = v.HasSubmodules || strings.HasPrefix(entry[2:], gitcmd.GitlinkMode)
	}
	if err := gitcmd.UpdateIndex(ctx, v.WithIndexCopy(), assumed, "--no-assume-unchanged"); err != nil {
		return err
	}
	if err := gitcmd.UpdateIndex(ctx, v.WithIndexCopy(), skipped, "--no-skip-worktree"); err != nil {
		return err
	}

	// If git only refreshed the real index's stat data, the work index is still valid.
	if digest := sha256.Sum256([]byte(strings.Join(entries, "\x00"))); digest != v.indexDigest {
		v.indexDigest = digest
		v.overlay = nil
		clear(v.pristine.checkedOut)
	}
	v.CopiedIndex = now
	return nil
}
