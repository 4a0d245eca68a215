package forecast

import (
	"context"
	"time"

	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/diff"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
)

// workSummary describes a worktree's work at one moment. The range is the two ends of its diff.
type workSummary struct {
	gitcmd.Range
	footprint footprint
	repo      string // the user's checkout
	store     string // the private object store that has the uncommitted files
	storeID   string // changes when the store is emptied
}

// readTimeout keeps one git process that hangs, for example in a filter, from blocking every forecast.
const readTimeout = time.Minute

func readSummary(ctx context.Context, w git.Worktree) (summary workSummary, err error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	err = diff.WithListing(ctx, w, func(listing diff.Listing) (err error) {
		summary, err = summarize(listing, w, workSummary{})
		return err
	})
	return summary, err
}

// cachedSummary is like readSummary, but uses only the cached diff and runs no git command. It reports false if the
// cache is out of date.
func cachedSummary(ctx context.Context, w git.Worktree, known workSummary) (summary workSummary, ok bool) {
	ok = diff.WithCachedListing(ctx, w, func(listing diff.Listing) (err error) {
		summary, err = summarize(listing, w, known)
		return err
	})
	return summary, ok
}

// summarize returns the summary of a listing. If the listing has the same range as known, it reuses known.footprint
// and reads no file.
func summarize(listing diff.Listing, w git.Worktree, known workSummary) (workSummary, error) {
	summary := workSummary{
		Range:     listing.Range,
		footprint: known.footprint,
		repo:      w.Repo,
		store:     listing.Objects,
		storeID:   storeID(listing.Objects),
	}
	if summary.Range == known.Range {
		return summary, nil
	}
	files, err := listing.Files()
	summary.footprint = footprint{}
	for _, file := range files {
		summary.footprint.add(file.OldPath, file.Path)
	}
	return summary, err
}

// storeID returns a value that changes when a private object store is emptied.
func storeID(store string) string {
	id, _ := fsutil.Fingerprint(store + "/info/alternates")
	return id
}
