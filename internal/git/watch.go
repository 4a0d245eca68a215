package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/lib/keylock"
)

// watcher is what we remember of a worktree between looks. All of it is a
// cache: a new process starts over, and so does a look that fails.
type watcher struct {
	*view
	freshSize int64 // of the private files, after their first tree

	position position
	listed   comparison // what the listing file and totals are of
	totals   api.Changes
	rendered comparison // what the diff file is of

	listedIsCurrent bool // the last look found nothing that the listing lacks
}

// seat holds a worktree's watcher, which is nil until it is first needed.
type seat struct{ watcher *watcher }

var (
	seats     sync.Map              // of *seat, by scratch folder
	seatLocks keylock.Locks[string] // guards each seat, by scratch folder
)

// lockSeat returns a worktree's cache, for the caller alone until it calls unlock.
func lockSeat(ctx context.Context, w Worktree) (_ *seat, unlock func(), err error) {
	unlock, err = seatLocks.Lock(ctx, w.Scratch)
	if err != nil {
		return nil, nil, err
	}
	stored, _ := seats.LoadOrStore(w.Scratch, new(seat))
	return stored.(*seat), unlock, nil
}

// pauseReads makes every function of this package that reads the worktree wait until resume is called.
func pauseReads(ctx context.Context, w Worktree) (resume func(), _ error) {
	return seatLocks.Lock(ctx, w.Scratch)
}

// forgetSeat frees the memory that is kept for a worktree between reads.
func forgetSeat(w Worktree) { seats.Delete(w.Scratch) }

// cacheDir returns the folder of the cache's files, which may be deleted while reads are paused.
func cacheDir(w Worktree) string { return filepath.Join(w.Scratch, "watch") }

// withView calls use with the worktree's cached view and a fresh status. The view keeps its objects
// out of the repository. After a failure use may be called again, with a new view.
func (w Worktree) withView(ctx context.Context, use func(*view, status) error) error {
	return w.watch(ctx, func(watcher *watcher, st status) error { return use(watcher.view, st) })
}

// spareBytes is how far old versions of files may grow the private store, beyond doubling it.
const spareBytes = 32 << 20

// watch runs look, after git status, with the watcher to itself.
func (w Worktree) watch(ctx context.Context, look func(*watcher, status) error) error {
	seat, unlock, err := lockSeat(ctx, w)
	if err != nil {
		return err
	}
	defer unlock()
	release, err := w.HoldStill(ctx)
	if err != nil {
		return err
	}
	defer release()

	for range 3 {
		err = w.lookOnce(ctx, seat, look)
		if err == nil {
			return nil
		}
		if _, final := errors.AsType[*api.Problem](err); final || ctx.Err() != nil {
			break
		}
		// The user's gc may have taken an object that we borrowed, or files changed under git.
		seat.watcher = nil
	}
	return explain(err, "read the worktree "+w.Path)
}

func (w Worktree) lookOnce(ctx context.Context, seat *seat, look func(*watcher, status) error) error {
	top, s, err := w.checkout()
	if err != nil {
		return err
	}
	if seat.watcher == nil || seat.watcher.gitDir != s.gitDir || !exists(seat.watcher.file("mirror")) {
		v, err := newView(top, s.gitDir, cacheDir(w))
		if err != nil {
			return err
		}
		if err := v.keepObjectsPrivate(s.commonDir); err != nil {
			return err
		}
		seat.watcher = &watcher{view: v}
	}
	watcher := seat.watcher
	watcher.listedIsCurrent = false
	st, err := watcher.status(ctx)
	if err != nil {
		return err
	}
	before := watcher.tree
	err = look(watcher, st)
	if watcher.tree != before && watcher.outgrown() {
		seat.watcher = nil
		return errors.Join(err, os.RemoveAll(watcher.dir))
	}
	return err
}

func (w *watcher) outgrown() bool {
	size := treeSize(w.dir)
	if w.freshSize == 0 {
		w.freshSize = size
	}
	return size > 2*w.freshSize+spareBytes
}

// checkout finds the files to look at, or says why there are none.
func (w Worktree) checkout() (top string, s site, err error) {
	if !w.Owned {
		switch {
		case !exists(w.Path):
			return "", s, w.missing()
		case !exists(w.GitDir):
			return "", s, w.repoMissing()
		}
		return w.Repo, site{gitDir: w.GitDir, commonDir: w.CommonDir}, nil
	}
	s, err = w.inspect()
	switch {
	case err != nil:
		return "", s, err
	case s.folder == nothing || s.halfMade:
		return "", s, w.missing()
	case s.folder == stranger:
		return "", s, w.replaced()
	case s.folder == orphan || s.gitDir == "":
		return "", s, w.repoMissing()
	}
	return w.Path, s, nil
}
