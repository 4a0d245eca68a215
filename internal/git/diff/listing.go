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

func (d *diffCache) listing() Listing {
	return Listing{Range: d.listed, Objects: d.ObjectDir(), file: d.File(listingFile)}
}

// WithListing reads the worktree's files, and calls use with the listing of its work.
func WithListing(ctx context.Context, w git.Worktree, use func(Listing) error) error {
	return withCache(ctx, w, func(cache *diffCache, st snapshot.Status) error {
		if err := cache.updateListing(ctx, w, st); err != nil {
			return err
		}
		return use(cache.listing())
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
	if _, _, err := w.RequireCheckout(); err != nil || entry.cache == nil || !entry.cache.listedIsCurrent {
		return false
	}
	return use(entry.cache.listing()) == nil
}
