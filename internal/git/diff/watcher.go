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

// watcher is what we remember of a worktree between looks. All of it is a
// cache: a new process starts over, and so does a look that fails.
type watcher struct {
	*snapshot.View
	freshSize int64 // of the private files, after their first tree

	position work.Position
	listed   gitcmd.Range // what the listing file and totals are of
	totals   api.Changes
	rendered gitcmd.Range // what the diff file is of

	listedIsCurrent bool // the last look found nothing that the listing lacks
}

// cacheEntry holds a worktree's watcher, which is nil until it is first needed.
type cacheEntry struct{ watcher *watcher }

var (
	cache      sync.Map              // of *seat, by scratch folder
	cacheLocks keylock.Locks[string] // guards each seat, by scratch folder
)

// lockCache returns a worktree's cache, for the caller alone until it calls unlock.
func lockCache(ctx context.Context, w git.Worktree) (_ *cacheEntry, unlock func(), err error) {
	unlock, err = cacheLocks.Lock(ctx, w.Scratch)
	if err != nil {
		return nil, nil, err
	}
	stored, _ := cache.LoadOrStore(w.Scratch, new(cacheEntry))
	return stored.(*cacheEntry), unlock, nil
}

// PauseReads makes every function of this package that reads the worktree wait until resume is called.
func PauseReads(ctx context.Context, w git.Worktree) (resume func(), _ error) {
	return cacheLocks.Lock(ctx, w.Scratch)
}

// Forget frees the memory that is kept for a worktree between reads.
func Forget(w git.Worktree) { cache.Delete(w.Scratch) }

// CacheDir returns the folder of the cache's files, which may be deleted while reads are paused.
func CacheDir(w git.Worktree) string { return filepath.Join(w.Scratch, "watch") }

// WithView calls use with the worktree's cached view and a fresh status. The view keeps its objects
// out of the repository. After a failure use may be called again, with a new view.
func WithView(ctx context.Context, w git.Worktree, use func(*snapshot.View, snapshot.Status) error) error {
	return withWatcher(ctx, w, func(watcher *watcher, st snapshot.Status) error { return use(watcher.View, st) })
}

// spareBytes is how far old versions of files may grow the private store, beyond doubling it.
const spareBytes = 32 << 20

// withWatcher runs look, after git status, with the watcher to itself.
func withWatcher(ctx context.Context, w git.Worktree, look func(*watcher, snapshot.Status) error) error {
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

	for range 3 {
		err = readOnce(ctx, w, entry, look)
		if err == nil {
			return nil
		}
		if _, final := errors.AsType[*api.Problem](err); final || ctx.Err() != nil {
			break
		}
		// The user's gc may have taken an object that we borrowed, or files changed under git.
		entry.watcher = nil
	}
	return gitcmd.Explain(err, "read the worktree "+w.Path)
}

func readOnce(ctx context.Context, w git.Worktree, entry *cacheEntry, look func(*watcher, snapshot.Status) error) error {
	top, s, err := w.RequireCheckout()
	if err != nil {
		return err
	}
	if entry.watcher == nil || entry.watcher.GitDir != s.GitDir || !fsutil.Exists(entry.watcher.File("mirror")) {
		v, err := snapshot.New(top, s.GitDir, CacheDir(w))
		if err != nil {
			return err
		}
		if err := v.KeepObjectsPrivate(s.CommonDir); err != nil {
			return err
		}
		entry.watcher = &watcher{View: v}
	}
	watcher := entry.watcher
	watcher.listedIsCurrent = false
	st, err := watcher.Status(ctx)
	if err != nil {
		return err
	}
	before := watcher.Tree
	err = look(watcher, st)
	if watcher.Tree != before && watcher.isTooLarge() {
		entry.watcher = nil
		return errors.Join(err, os.RemoveAll(watcher.Dir))
	}
	return err
}

func (w *watcher) isTooLarge() bool {
	size := fsutil.TreeSize(w.Dir)
	if w.freshSize == 0 {
		w.freshSize = size
	}
	return size > 2*w.freshSize+spareBytes
}

// ResetCache makes the next read of the worktree start without a cache.
func ResetCache(ctx context.Context, w git.Worktree) {
	if entry, unlock, err := lockCache(ctx, w); err == nil {
		entry.watcher = nil
		unlock()
	}
}
