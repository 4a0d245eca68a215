package forecast

import (
	"context"
	"time"

	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/diff"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
)

// workSummary is a worktree's work at one moment: the two ends of its diff.
type workSummary struct {
	gitcmd.Range
	footprint footprint
	repo      string // the user's checkout
	store     string // has the objects that are not committed
	storeID   string // changes when the store is emptied
}

// readTimeout keeps one hung git, as behind a stuck filter, from holding up every forecast.
const readTimeout = time.Minute

func readSummary(ctx context.Context, w git.Worktree) (seen workSummary, err error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	err = diff.WithListing(ctx, w, func(listing diff.Listing) (err error) {
		seen, err = summarize(listing, w, workSummary{})
		return err
	})
	return seen, err
}

// cachedSummary is like sight, but uses only the cached diff and runs no git command. It reports false if that is out of date.
func cachedSummary(ctx context.Context, w git.Worktree, known workSummary) (seen workSummary, ok bool) {
	ok = diff.WithCachedListing(ctx, w, func(listing diff.Listing) (err error) {
		seen, err = summarize(listing, w, known)
		return err
	})
	return seen, ok
}

// summarize reads the listing only if it is not of the work that is known.
func summarize(listing diff.Listing, w git.Worktree, known workSummary) (workSummary, error) {
	seen := workSummary{
		Range:     listing.Range,
		footprint: known.footprint,
		repo:      w.Repo,
		store:     listing.Objects,
		storeID:   storeID(listing.Objects),
	}
	if seen.Range == known.Range {
		return seen, nil
	}
	files, err := listing.Files()
	seen.footprint = footprint{}
	for _, file := range files {
		seen.footprint.add(file.OldPath, file.Path)
	}
	return seen, err
}

func storeID(store string) string {
	id, _ := fsutil.Fingerprint(store + "/info/alternates")
	return id
}
