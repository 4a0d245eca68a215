package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/andon/andon/api"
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

// seat lets one look at a time use a worktree's watcher.
type seat struct {
	gate
	watcher *watcher
}

var seats keyed[seat] // by scratch folder

// spareBytes is how far old versions of files may grow the private store, beyond doubling it.
const spareBytes = 32 << 20

// watch runs look, after git status, with the watcher to itself.
func (w Worktree) watch(ctx context.Context, look func(*watcher, status) error) error {
	seat := seats.get(w.Scratch)
	if err := seat.enter(ctx); err != nil {
		return err
	}
	defer seat.leave()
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
		v, err := newView(top, s.gitDir, filepath.Join(w.Scratch, "watch"))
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
