package git

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// view looks at a checkout without writing to it or to its repository. It has
// two indexes of its own, whose stat data spares unchanged files a rehash.
type view struct {
	git    runner
	top    string
	gitDir string
	dir    string // has the private files
	// bounded keeps large files and nested repositories out of the tree, as unread.
	bounded bool
	// privateObjects says that new objects go to a store in dir, not to the repository.
	privateObjects bool

	// The mirror is a copy of the real index, from which git status reads.
	mirrored   fs.FileInfo       // the real index, when it was copied
	staged     [sha256.Size]byte // a digest of its entries
	submodules bool

	contents *contentCache
	pristine *pristineFinder

	pins pinCache

	// The work index is the mirror with the files on disk laid over it.
	overlay map[string]bool // the paths laid over it, and whether each is untracked; nil if there is no work index
	tree    string
	unread  []string // changed paths that the tree does not have as they are on disk

	treeChanges string            // the fingerprint of what was laid over it
	removed     map[string]bool   // paths that it is known to lack
	copies      map[string]string // the private copies that it has in place of busy files, by path
}

// newView empties dir, and writes objects to the repository until keepObjectsPrivate.
func newView(top, gitDir, dir string) (*view, error) {
	if err := os.RemoveAll(dir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	v := &view{git: inCheckout(top, gitDir), top: top, gitDir: gitDir, dir: dir}
	v.contents = &contentCache{top: top, known: map[string]knownContent{}}
	v.pristine = &pristineFinder{top: top, dir: v.file("checked-out"), contents: v.contents, checkedOut: map[string]content{}}
	v.pins = pinCache{}
	v.copies = map[string]string{}
	// The data folder may itself be inside the checkout, as when a home folder is a repository.
	return v, os.WriteFile(v.file(".gitignore"), []byte("*\n"), 0o600)
}

func (v *view) file(name string) string { return filepath.Join(v.dir, name) }
func (v *view) mirror() runner          { return v.git.withIndex(v.file("mirror")) }
func (v *view) work() runner            { return v.git.withIndex(v.file("work")) }

// id names the view's folders in places that other views share. It is the same after a restart.
func (v *view) id() string { return fmt.Sprintf("%.6x", sha256.Sum256([]byte(v.dir))) }

// trees is for comparing trees, where git would read a large index for nothing.
func (v *view) trees() runner { return v.git.withIndex(v.file("no-index")) }

// keepObjectsPrivate sends new objects to a store of our own, which borrows from the repository's.
func (v *view) keepObjectsPrivate(commonDir string) error {
	v.privateObjects = true
	v.git = v.git.withEnv("GIT_OBJECT_DIRECTORY="+v.file("objects")).
		withConfig("core.fsync=none", "core.looseCompression=1", "lfs.storage="+v.file("lfs"))
	if err := os.MkdirAll(v.file("objects/info"), 0o700); err != nil {
		return err
	}
	return os.WriteFile(v.file("objects/info/alternates"), []byte(filepath.Join(commonDir, "objects")+"\n"), 0o600)
}

// syncMirror copies the real index if it has changed.
func (v *view) syncMirror(ctx context.Context) error {
	index := filepath.Join(v.gitDir, "index")
	now, err := os.Stat(index)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if was := v.mirrored; was != nil && now != nil &&
		os.SameFile(was, now) && was.ModTime().Equal(now.ModTime()) && was.Size() == now.Size() {
		return nil
	}
	v.mirrored = nil
	if err := copyIndex(index, v.file("mirror")); err != nil {
		return err
	}
	entries, err := v.mirror().records(ctx, "ls-files", "-z", "--stage", "-v")
	if err != nil {
		return err
	}

	// Two flags tell git not to look at a file, and would hide edits from us.
	var assumed, skipped []string
	v.submodules = false
	for _, entry := range entries { // TAG MODE OBJECT STAGE \t PATH
		_, path, _ := strings.Cut(entry, "\t")
		tag := entry[0]
		if tag == 'h' || tag == 's' {
			assumed = append(assumed, path)
		}
		// In a sparse checkout, a skipped file that is absent has not been deleted.
		if (tag == 'S' || tag == 's') && exists(filepath.Join(v.top, path)) {
			skipped = append(skipped, path)
		}
		v.submodules = v.submodules || strings.HasPrefix(entry[2:], gitlinkMode)
	}
	if err := updateIndex(ctx, v.mirror(), assumed, "--no-assume-unchanged"); err != nil {
		return err
	}
	if err := updateIndex(ctx, v.mirror(), skipped, "--no-skip-worktree"); err != nil {
		return err
	}

	// A mere refresh of the real index leaves the work index good.
	if staged := sha256.Sum256([]byte(strings.Join(entries, "\x00"))); staged != v.staged {
		v.staged, v.overlay = staged, nil
		clear(v.pristine.checkedOut)
	}
	v.mirrored = now
	return nil
}

const gitlinkMode = "160000"

// maxArguments is how many paths go on one command line.
const maxArguments = 100

func updateIndex(ctx context.Context, git runner, paths []string, options ...string) error {
	if len(paths) == 0 {
		return nil
	}
	args := append(append([]string{"update-index"}, options...), "-z", "--stdin")
	return git.withStdin(paths, "\x00").run(ctx, args...)
}
