package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var errStoreGone = errors.New("a worktree's private objects were dropped during a merge")

// trialMerger merges in an object store of its own, which borrows from the
// repository's and the worktrees'. It touches the disk only when first used.
type trialMerger struct {
	git      runner
	dir      string
	borrowed []string // the repository's store, and then the worktrees'
	commits  map[comparison]string
}

func newTrialMerger(commonDir, dir string) *trialMerger {
	git := inCheckout(filepath.Join(dir, "attributes"), commonDir).withIndex(filepath.Join(dir, "index")).
		withEnv("GIT_OBJECT_DIRECTORY="+filepath.Join(dir, "objects")).
		withConfig("core.fsync=none", "core.looseCompression=1", "core.attributesFile="+os.DevNull)
	return &trialMerger{git: git, dir: dir, borrowed: []string{filepath.Join(commonDir, "objects")}, commits: map[comparison]string{}}
}

// borrow makes the works ready to merge.
func (t *trialMerger) borrow(ctx context.Context, works ...sighting) error {
	if err := requireStores(works...); err != nil {
		return err
	}
	for _, work := range works {
		if slices.Contains(t.borrowed, work.store) {
			continue
		}
		stores := slices.Concat(t.borrowed, []string{work.store})
		err := errors.Join(t.copyAttributes(work), writeBelow(t.dir, "objects/info/alternates", []byte(strings.Join(stores, "\n"))))
		if err == nil && len(t.borrowed) == 1 {
			err = t.replaceDrivers(ctx)
		}
		if err != nil {
			return err
		}
		t.borrowed = stores
	}
	return nil
}

// copyAttributes gives git the likes of merge=union, which a landing finds in the user's checkout.
func (t *trialMerger) copyAttributes(work sighting) error {
	err := os.MkdirAll(t.git.Dir(), 0o700)
	for _, folder := range work.footprint.folders() {
		name := filepath.Join(folder, ".gitattributes")
		if attributes := readPlain(filepath.Join(work.repo, name)); attributes != "" {
			err = errors.Join(err, writeBelow(t.git.Dir(), name, []byte(attributes)))
		}
	}
	return err
}

// replaceDrivers keeps the user's merge programs from running unasked. Their files merge as text.
func (t *trialMerger) replaceDrivers(ctx context.Context) error {
	drivers, err := t.git.settings(ctx, `^merge\..*\.driver$`)
	for driver := range drivers {
		t.git = t.git.withConfig(driver + "=git merge-file --quiet %A %O %B || exit 1")
	}
	return err
}

// requireStores is asked after a merge too. No lock is held, so that no call
// waits for the forecast, and git can take a tree that has gone for an empty one.
func requireStores(works ...sighting) error {
	if slices.ContainsFunc(works, func(work sighting) bool { return storeID(work.store) != work.storeID }) {
		return errStoreGone
	}
	return nil
}

// drift is what a base has changed since the work's start.
func (t *trialMerger) drift(ctx context.Context, work sighting, tip string) (f footprint, _ error) {
	if err := t.borrow(ctx, work); err != nil {
		return f, err
	}
	records, err := t.git.records(ctx, comparison{work.from, tip}.args("-z", "--name-status")...)
	for ; err == nil && len(records) > 1; records = records[2:] {
		oldName := ""
		if records[0][0] == 'R' {
			oldName, records = asUTF8(records[1]), records[1:]
		}
		f.change(oldName, asUTF8(records[1]))
	}
	return f, err
}

// withBase is the merge that a landing would make.
func (t *trialMerger) withBase(ctx context.Context, work sighting, tip string) (*verdict, error) {
	if err := t.borrow(ctx, work); err != nil {
		return nil, err
	}
	_, conflicts, err := t.mergeTrees(ctx, work.from, tip, work.to)
	return verdictOn(conflicts, err, work)
}

// withEachOther first brings the work with the older start onto the newer start,
// so that neither is blamed for what the base did in between.
func (t *trialMerger) withEachOther(ctx context.Context, a, b sighting) (*verdict, error) {
	if err := t.borrow(ctx, a, b); err != nil {
		return nil, err
	}
	if a.from != b.from {
		counts, err := t.git.text(ctx, "rev-list", "--left-right", "--count", a.from+"..."+b.from, "--")
		if err != nil {
			return nil, err
		}
		var onlyA, onlyB int
		if _, err := fmt.Sscan(counts, &onlyA, &onlyB); err != nil {
			return nil, err
		}
		if onlyA > onlyB {
			a, b = b, a
		}
		a.to, _, err = t.mergeTrees(ctx, a.from, a.to, b.from)
		if err != nil {
			return nil, err
		}
	}
	_, conflicts, err := t.mergeTrees(ctx, b.from, a.to, b.to)
	return verdictOn(conflicts, err, a, b)
}

func verdictOn(conflicts []string, err error, works ...sighting) (*verdict, error) {
	err = errors.Join(err, requireStores(works...))
	if err != nil || conflicts == nil {
		return nil, err
	}
	for i, name := range conflicts {
		conflicts[i] = asUTF8(name)
	}
	return newVerdict(conflicts), nil
}

// mergeTrees is mergeFrom with its commits remembered, since a work meets many others.
func (t *trialMerger) mergeTrees(ctx context.Context, from, ours, theirs string) (tree string, conflicts []string, err error) {
	ours, err = t.commit(ctx, comparison{from, ours})
	if err != nil {
		return "", nil, err
	}
	theirs, err = t.commit(ctx, comparison{from, theirs})
	if err != nil {
		return "", nil, err
	}
	return mergeCommits(ctx, t.git, ours, theirs)
}

func (t *trialMerger) commit(ctx context.Context, c comparison) (string, error) {
	if commit := t.commits[c]; commit != "" {
		return commit, nil
	}
	commit, err := commitTree(ctx, t.git, c.to, "Forecast", c.from)
	if err == nil {
		t.commits[c] = commit
	}
	return commit, err
}
