package diff

import (
	"context"

	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/snapshot"
)

// Listing is the list of the files that a session's work changes. It is valid only during the call that receives it.
type Listing struct {
	Range   gitcmd.Range // the two ends of the diff
	Objects string       // the private object store that has the uncommitted files

	file string
}

// Files reads the list.
func (l Listing) Files() ([]ListedFile, error) { return readListing(l.file) }

func (w *watcher) listing() Listing {
	return Listing{Range: w.listed, Objects: w.ObjectDir(), file: w.File(listingFile)}
}

// WithListing reads the worktree's files, and calls use with the listing of its work.
func WithListing(ctx context.Context, w git.Worktree, use func(Listing) error) error {
	return withWatcher(ctx, w, func(watcher *watcher, st snapshot.Status) error {
		if err := watcher.compare(ctx, w, st); err != nil {
			return err
		}
		return use(watcher.listing())
	})
}

// WithCachedListing calls use with the last listing, and runs no git command. It reports false if there is
// no listing, if the last read showed that the listing is out of date, or if use fails.
func WithCachedListing(ctx context.Context, w git.Worktree, use func(Listing) error) bool {
	entry, unlock, err := lockCache(ctx, w)
	if err != nil {
		return false
	}
	defer unlock()
	if _, _, err := w.RequireCheckout(); err != nil || entry.watcher == nil || !entry.watcher.listedIsCurrent {
		return false
	}
	return use(entry.watcher.listing()) == nil
}
