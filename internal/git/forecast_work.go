package git

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
)

// sighting is a worktree's work at one moment: the two ends of its diff.
type sighting struct {
	comparison
	footprint footprint
	repo      string // the user's checkout
	store     string // has the objects that are not committed
	storeID   string // changes when the store is emptied
}

// sightLimit keeps one hung git, as behind a stuck filter, from holding up every forecast.
const sightLimit = time.Minute

func (w Worktree) sight(ctx context.Context) (seen sighting, err error) {
	ctx, cancel := context.WithTimeout(ctx, sightLimit)
	defer cancel()
	err = withListing(ctx, w, func(listing Listing) (err error) {
		seen, err = sightingOf(listing, w, sighting{})
		return err
	})
	return seen, err
}

// lastSighting is like sight, but uses only the cached diff and runs no git command. It reports false if that is out of date.
func (w Worktree) lastSighting(ctx context.Context, known sighting) (seen sighting, ok bool) {
	ok = withCachedListing(ctx, w, func(listing Listing) (err error) {
		seen, err = sightingOf(listing, w, known)
		return err
	})
	return seen, ok
}

// Listing is the list of the files that a session's work changes. It is valid only during the call that receives it.
type Listing struct {
	Range   comparison // the two ends of the diff
	Objects string     // the private object store that has the uncommitted files

	file string
}

// Files reads the list.
func (l Listing) Files() ([]listedFile, error) { return readListing(l.file) }

func (w *watcher) listing() Listing {
	return Listing{Range: w.listed, Objects: w.file("objects"), file: w.file("listing")}
}

// withListing reads the worktree's files, and calls use with the listing of its work.
func withListing(ctx context.Context, w Worktree, use func(Listing) error) error {
	return w.watch(ctx, func(watcher *watcher, st status) error {
		if err := watcher.compare(ctx, w, st); err != nil {
			return err
		}
		return use(watcher.listing())
	})
}

// withCachedListing calls use with the last listing, and runs no git command. It reports false if there is
// no listing, if the last read found changes that the listing lacks, or if use fails.
func withCachedListing(ctx context.Context, w Worktree, use func(Listing) error) bool {
	seat, unlock, err := lockSeat(ctx, w)
	if err != nil {
		return false
	}
	defer unlock()
	if _, _, err := w.checkout(); err != nil || seat.watcher == nil || !seat.watcher.listedIsCurrent {
		return false
	}
	return use(seat.watcher.listing()) == nil
}

// dropWatcher makes the next read of the worktree start without a cache.
func (w Worktree) dropWatcher(ctx context.Context) {
	if seat, unlock, err := lockSeat(ctx, w); err == nil {
		seat.watcher = nil
		unlock()
	}
}

// sightingOf reads the listing only if it is not of the work that is known.
func sightingOf(listing Listing, w Worktree, known sighting) (sighting, error) {
	seen := sighting{
		comparison: listing.Range,
		footprint:  known.footprint,
		repo:       w.Repo,
		store:      listing.Objects,
		storeID:    storeID(listing.Objects),
	}
	if seen.comparison == known.comparison {
		return seen, nil
	}
	files, err := listing.Files()
	seen.footprint = footprint{}
	for _, file := range files {
		seen.footprint.change(file.OldPath, file.Path)
	}
	return seen, err
}

func storeID(store string) string {
	id, _ := fingerprint(store + "/info/alternates")
	return id
}

// footprint is where a change could meet another. It errs on the wide side, which costs only a merge.
type footprint struct {
	paths   map[string]bool   // true for what was changed, and false for the folders above that
	renames map[string]string // new names, by old
}

// change adds a file. oldName is empty unless it was renamed.
func (f *footprint) change(oldName, name string) {
	if f.paths == nil {
		f.paths, f.renames = map[string]bool{}, map[string]string{}
	}
	f.claim(name)
	if oldName == "" {
		return
	}
	f.renames[oldName] = name
	f.claim(oldName)
	// git may see a renamed folder in this, and then objects to the other side's new files in it.
	for dir := path.Dir(oldName); dir != "." && !strings.HasPrefix(name, dir+"/"); dir = path.Dir(dir) {
		f.claim(dir)
	}
}

func (f footprint) claim(name string) {
	f.paths[name] = true
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if _, has := f.paths[dir]; has {
			return
		}
		f.paths[dir] = false
	}
}

// folders gives those above the changed files, and the top.
func (f footprint) folders() []string {
	folders := map[string]bool{".": true}
	for name := range f.paths {
		folders[path.Dir(name)] = true
	}
	return slices.Collect(maps.Keys(folders))
}

// meets is also true where one has a file and the other a folder.
func (f footprint) meets(other footprint) bool {
	if len(other.paths) < len(f.paths) {
		return other.meets(f)
	}
	for name, ours := range f.paths {
		if theirs, shared := other.paths[name]; shared && (ours || theirs) {
			return true
		}
	}
	return false
}

// following adds the names that drift has given to f's files.
func (f footprint) following(drift footprint) footprint {
	wider := footprint{paths: maps.Clone(f.paths)}
	for oldName, name := range drift.renames {
		if f.paths[oldName] {
			wider.claim(name)
		}
	}
	return wider
}
