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
	err = w.watch(ctx, func(watcher *watcher, st status) (err error) {
		err = watcher.compare(ctx, w, st)
		if err == nil {
			seen, err = watcher.sighting(w, sighting{})
		}
		return err
	})
	return seen, err
}

// lastSighting runs no git. It fails if the last look found changes, and made no tree of them.
func (w Worktree) lastSighting(ctx context.Context, known sighting) (seen sighting, ok bool) {
	seat := seats.get(w.Scratch)
	if seat.enter(ctx) != nil {
		return seen, false
	}
	defer seat.leave()
	if _, _, err := w.checkout(); err != nil || seat.watcher == nil || !seat.watcher.listedIsCurrent {
		return seen, false
	}
	seen, err := seat.watcher.sighting(w, known)
	return seen, err == nil
}

// dropWatcher makes the next look start over.
func (w Worktree) dropWatcher(ctx context.Context) {
	if seat := seats.get(w.Scratch); seat.enter(ctx) == nil {
		seat.watcher = nil
		seat.leave()
	}
}

// sighting reads the listing only if it is not of the work that is known.
func (w *watcher) sighting(worktree Worktree, known sighting) (sighting, error) {
	seen := sighting{w.listed, known.footprint, worktree.Repo, w.file("objects"), storeID(w.file("objects"))}
	if seen.comparison == known.comparison {
		return seen, nil
	}
	files, err := readListing(w.file("listing"))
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
