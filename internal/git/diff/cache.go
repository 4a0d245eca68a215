package diff

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/git/internal/snapshot"
	"github.com/andon/andon/internal/git/work"
	"github.com/andon/andon/internal/lib/keylock"
)

// The files of a diffCache, in CacheDir.
const (
	listingFile = "listing" // the changed files and their line counts, as git printed them
	patchesFile = "diff"    // the patches, as JSON
)

// diffCache keeps what is known about a worktree between reads. It is safe to discard at any time, and withCache
// discards it after an unexpected failure.
type diffCache struct {
	*snapshot.View
	freshSize int64 // the size of CacheDir after the first tree was written

	position work.Position
	listed   gitcmd.Range // the range that listingFile and totals describe
	totals   api.Changes
	rendered gitcmd.Range // the range that patchesFile describes

	listedIsCurrent bool // listingFile matched the worktree at the last read
}

// cacheEntry holds a worktree's diffCache, which is nil until it is first needed.
type cacheEntry struct{ cache *diffCache }

var (
	cacheEntries sync.Map              // of *cacheEntry, by scratch folder
	cacheLocks   keylock.Locks[string] // guards each entry, by scratch folder
)

// lockCache locks a worktree's cache entry and returns it.
func lockCache(ctx context.Context, w git.Worktree) (_ *cacheEntry, unlock func(), err error) {
	unlock, err = cacheLocks.Lock(ctx, w.Scratch)
	if err != nil {
		return nil, nil, err
	}
	stored, _ := cacheEntries.LoadOrStore(w.Scratch, new(cacheEntry))
	return stored.(*cacheEntry), unlock, nil
}

// PauseReads makes every function of this package that reads the worktree wait until resume is called.
func PauseReads(ctx context.Context, w git.Worktree) (resume func(), _ error) {
	return cacheLocks.Lock(ctx, w.Scratch)
}

// Forget frees the memory that is kept for a worktree between reads.
func Forget(w git.Worktree) { cacheEntries.Delete(w.Scratch) }

// CacheDir returns the folder of the cache's files, inside the session's scratch folder. It may be deleted while reads
// are paused.
func CacheDir(w git.Worktree) string { return filepath.Join(w.Scratch, "watch") }

// WithView calls use with the worktree's cached view and a fresh status. The view keeps its objects
// out of the repository. After a failure use may be called again, with a new view.
func WithView(ctx context.Context, w git.Worktree, use func(*snapshot.View, snapshot.Status) error) error {
	return withCache(ctx, w, func(cache *diffCache, st snapshot.Status) error { return use(cache.View, st) })
}

// spareBytes is how much CacheDir may grow, beyond twice its first size, before it is emptied. Old
// versions of files collect there.
const spareBytes = 32 << 20

const maxReadAttempts = 3

// withCache locks the worktree's diffCache, runs git status, and calls read. After an unexpected failure it tries
// again with an empty cache.
func withCache(ctx context.Context, w git.Worktree, read func(*diffCache, snapshot.Status) error) error {
	entry, unlock, err := lockCache(ctx, w)
	if err != nil {
		return err
	}
	defer unlock()
	release, err := w.PauseSync(ctx)
	if err != nil {
		return err
	}
	defer release()

	for range maxReadAttempts {
		err = readOnce(ctx, w, entry, read)
		if err == nil {
			return nil
		}
		if _, isProblem := errors.AsType[*api.Problem](err); isProblem || ctx.Err() != nil {
			break
		}
		// `git gc` may have deleted an object that the view refers to, or a file changed while git read it.
		entry.cache = nil
	}
	return gitcmd.Explain(err, "read the worktree "+w.Path)
}

func readOnce(ctx context.Context, w git.Worktree, entry *cacheEntry, read func(*diffCache, snapshot.Status) error) error {
	top, s, err := w.RequireCheckout()
	if err != nil {
		return err
	}
	if entry.cache == nil || entry.cache.GitDir != s.GitDir || !entry.cache.HasIndexCopy() {
		v, err := snapshot.New(top, s.GitDir, CacheDir(w))
		if err != nil {
			return err
		}
		if err := v.KeepObjectsPrivate(s.CommonDir); err != nil {
			return err
		}
		entry.cache = &diffCache{View: v}
	}
	cache := entry.cache
	cache.listedIsCurrent = false
	st, err := cache.Status(ctx)
	if err != nil {
		return err
	}
	before := cache.Tree
	err = read(cache, st)
	if cache.Tree != before && cache.isTooLarge() {
		entry.cache = nil
		return errors.Join(err, os.RemoveAll(cache.Dir))
	}
	return err
}

func (d *diffCache) isTooLarge() bool {
	size := fsutil.TreeSize(d.Dir)
	if d.freshSize == 0 {
		d.freshSize = size
	}
	return size > 2*d.freshSize+spareBytes
}

// ResetCache makes the next read of the worktree start without a cache.
func ResetCache(ctx context.Context, w git.Worktree) {
	if entry, unlock, err := lockCache(ctx, w); err == nil {
		entry.cache = nil
		unlock()
	}
}
