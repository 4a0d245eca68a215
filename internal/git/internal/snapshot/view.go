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

// View looks at a checkout without writing to it or to its repository. It has
// two indexes of its own, whose stat data spares unchanged files a rehash.
type View struct {
	Git    gitcmd.Runner
	Top    string
	GitDir string
	Dir    string // has the private files
	// Bounded keeps large files and nested repositories out of the tree, as unread.
	Bounded bool
	// privateObjects says that new objects go to a store in dir, not to the repository.
	privateObjects bool

	// The mirror is a copy of the real index, from which git status reads.
	CopiedIndex   fs.FileInfo       // the real index, when it was copied
	indexDigest   [sha256.Size]byte // a digest of its entries
	HasSubmodules bool

	contents *contentCache
	pristine *pristineFinder

	pins pinCache

	// The work index is the mirror with the files on disk laid over it.
	overlay map[string]bool // the paths laid over it, and whether each is untracked; nil if there is no work index
	Tree    string
	Unread  []string // changed paths that the tree does not have as they are on disk

	treeChanges string            // the fingerprint of what was laid over it
	removed     map[string]bool   // paths that it is known to lack
	copies      map[string]string // the private copies that it has in place of busy files, by path
}

// New empties dir, and writes objects to the repository until keepObjectsPrivate.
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
	// The data folder may itself be inside the checkout, as when a home folder is a repository.
	return v, os.WriteFile(v.File(".gitignore"), []byte("*\n"), 0o600)
}

func (v *View) File(name string) string { return filepath.Join(v.Dir, name) }

func (v *View) WithIndexCopy() gitcmd.Runner { return v.Git.WithIndex(v.File("mirror")) }

func (v *View) WithWorkIndex() gitcmd.Runner { return v.Git.WithIndex(v.File("work")) }

// ID names the view's folders in places that other views share. It is the same after a restart.
func (v *View) ID() string { return fmt.Sprintf("%.6x", sha256.Sum256([]byte(v.Dir))) }

// WithoutIndex is for comparing trees, where git would read a large index for nothing.
func (v *View) WithoutIndex() gitcmd.Runner { return v.Git.WithIndex(v.File("no-index")) }

// KeepObjectsPrivate sends new objects to a store of our own, which borrows from the repository's.
func (v *View) KeepObjectsPrivate(commonDir string) error {
	v.privateObjects = true
	v.Git = v.Git.WithEnv("GIT_OBJECT_DIRECTORY="+v.File("objects")).
		WithConfig("core.fsync=none", "core.looseCompression=1", "lfs.storage="+v.File("lfs"))
	if err := os.MkdirAll(v.File("objects/info"), 0o700); err != nil {
		return err
	}
	return os.WriteFile(v.File("objects/info/alternates"), []byte(filepath.Join(commonDir, "objects")+"\n"), 0o600)
}

// refreshIndexCopy copies the real index if it has changed.
func (v *View) refreshIndexCopy(ctx context.Context) error {
	index := filepath.Join(v.GitDir, "index")
	now, err := os.Stat(index)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if was := v.CopiedIndex; was != nil && now != nil &&
		os.SameFile(was, now) && was.ModTime().Equal(now.ModTime()) && was.Size() == now.Size() {
		return nil
	}
	v.CopiedIndex = nil
	if err := fsutil.CopyIndex(index, v.File("mirror")); err != nil {
		return err
	}
	entries, err := v.WithIndexCopy().Records(ctx, "ls-files", "-z", "--stage", "-v")
	if err != nil {
		return err
	}

	// Two flags tell git not to look at a file, and would hide edits from us.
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

	// A mere refresh of the real index leaves the work index good.
	if staged := sha256.Sum256([]byte(strings.Join(entries, "\x00"))); staged != v.indexDigest {
		v.indexDigest, v.overlay = staged, nil
		clear(v.pristine.checkedOut)
	}
	v.CopiedIndex = now
	return nil
}

// maxArguments is how many paths go on one command line.
const maxArguments = 100
