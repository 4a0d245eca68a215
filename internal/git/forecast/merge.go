package forecast

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/git/internal/strutil"
)

var errStoreGone = errors.New("a worktree's private objects were dropped during a merge")

// memoryMerger merges in an object store of its own, which uses the repository's store and the worktrees' private
// stores as alternates. It creates no file until it is first used.
type memoryMerger struct {
	git        gitcmd.Runner
	dir        string
	alternates []string // the alternates: the repository's store, and then those of the worktrees
	commits    map[gitcmd.Range]string
}

func newMemoryMerger(commonDir, dir string) *memoryMerger {
	runner := gitcmd.InCheckout(filepath.Join(dir, "attributes"), commonDir).WithIndex(filepath.Join(dir, "index")).
		WithEnv("GIT_OBJECT_DIRECTORY="+filepath.Join(dir, "objects")).
		WithConfig("core.fsync=none", "core.looseCompression=1", "core.attributesFile="+os.DevNull)
	return &memoryMerger{git: runner, dir: dir, alternates: []string{filepath.Join(commonDir, "objects")}, commits: map[gitcmd.Range]string{}}
}

// addAlternates adds the worktrees' private stores as alternates, so that their work can be merged.
func (t *memoryMerger) addAlternates(ctx context.Context, works ...workSummary) error {
	if err := requireStores(works...); err != nil {
		return err
	}
	for _, work := range works {
		if slices.Contains(t.alternates, work.store) {
			continue
		}
		stores := slices.Concat(t.alternates, []string{work.store})
		err := errors.Join(t.copyAttributes(work), fsutil.WriteBelow(t.dir, "objects/info/alternates", []byte(strings.Join(stores, "\n"))))
		if err == nil && len(t.alternates) == 1 {
			err = t.replaceDrivers(ctx)
		}
		if err != nil {
			return err
		}
		t.alternates = stores
	}
	return nil
}

// copyAttributes copies the .gitattributes files from the user's checkout, so that attributes such as merge=union
// apply as they would in a landing.
func (t *memoryMerger) copyAttributes(work workSummary) error {
	err := os.MkdirAll(t.git.Dir(), 0o700)
	for _, folder := range work.footprint.folders() {
		name := filepath.Join(folder, ".gitattributes")
		if attributes := fsutil.ReadRegular(filepath.Join(work.repo, name)); attributes != "" {
			err = errors.Join(err, fsutil.WriteBelow(t.git.Dir(), name, []byte(attributes)))
		}
	}
	return err
}

// replaceDrivers replaces the user's merge drivers with a plain text merge, so that a forecast does not run the user's
// programs.
func (t *memoryMerger) replaceDrivers(ctx context.Context) error {
	drivers, err := t.git.Settings(ctx, `^merge\..*\.driver$`)
	for driver := range drivers {
		t.git = t.git.WithConfig(driver + "=git merge-file --quiet %A %O %B || exit 1")
	}
	return err
}

// requireStores returns errStoreGone if a worktree's private store was emptied since its work was read. It must also
// be called after a merge. The forecast holds no lock, so that requests never wait for it. A store can therefore be
// emptied during a merge, and git may then treat a deleted tree as an empty one.
func requireStores(works ...workSummary) error {
	if slices.ContainsFunc(works, func(work workSummary) bool { return storeID(work.store) != work.storeID }) {
		return errStoreGone
	}
	return nil
}

// baseChanges returns the footprint of what the base has changed since the start of the work.
func (t *memoryMerger) baseChanges(ctx context.Context, work workSummary, tip string) (f footprint, _ error) {
	if err := t.addAlternates(ctx, work); err != nil {
		return f, err
	}
	records, err := t.git.Records(ctx, gitcmd.Range{From: work.From, To: tip}.DiffArgs("-z", "--name-status")...)
	for ; err == nil && len(records) > 1; records = records[2:] {
		oldName := ""
		if records[0][0] == 'R' {
			oldName = strutil.ValidUTF8(records[1])
			records = records[1:]
		}
		f.add(oldName, strutil.ValidUTF8(records[1]))
	}
	return f, err
}

// conflictWithBase returns the conflict that landing the work on tip would have, or nil.
func (t *memoryMerger) conflictWithBase(ctx context.Context, work workSummary, tip string) (*conflict, error) {
	if err := t.addAlternates(ctx, work); err != nil {
		return nil, err
	}
	_, conflicts, err := t.mergeTrees(ctx, work.From, tip, work.To)
	return conflictOf(conflicts, err, work)
}

// conflictBetween returns the conflict between two worktrees, or nil. It first moves the work with the older start
// onto the newer start, so that what the base changed in between does not count as either worktree's change.
func (t *memoryMerger) conflictBetween(ctx context.Context, a, b workSummary) (*conflict, error) {
	if err := t.addAlternates(ctx, a, b); err != nil {
		return nil, err
	}
	if a.From != b.From {
		counts, err := t.git.Text(ctx, "rev-list", "--left-right", "--count", a.From+"..."+b.From, "--")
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
		a.To, _, err = t.mergeTrees(ctx, a.From, a.To, b.From)
		if err != nil {
			return nil, err
		}
	}
	_, conflicts, err := t.mergeTrees(ctx, b.From, a.To, b.To)
	return conflictOf(conflicts, err, a, b)
}

// conflictOf converts the result of a merge, after checking that the merge can be trusted.
func conflictOf(conflicts []string, err error, works ...workSummary) (*conflict, error) {
	err = errors.Join(err, requireStores(works...))
	if err != nil || conflicts == nil {
		return nil, err
	}
	for i, name := range conflicts {
		conflicts[i] = strutil.ValidUTF8(name)
	}
	return newConflict(conflicts), nil
}

// mergeTrees is like gitcmd.MergeFrom, but caches the commits that it makes, because each worktree is merged with
// many others.
func (t *memoryMerger) mergeTrees(ctx context.Context, from, ours, theirs string) (tree string, conflicts []string, err error) {
	ours, err = t.commit(ctx, gitcmd.Range{From: from, To: ours})
	if err != nil {
		return "", nil, err
	}
	theirs, err = t.commit(ctx, gitcmd.Range{From: from, To: theirs})
	if err != nil {
		return "", nil, err
	}
	return gitcmd.MergeCommits(ctx, t.git, ours, theirs)
}

func (t *memoryMerger) commit(ctx context.Context, c gitcmd.Range) (string, error) {
	if commit := t.commits[c]; commit != "" {
		return commit, nil
	}
	commit, err := gitcmd.CommitTree(ctx, t.git, c.To, "Forecast", c.From)
	if err == nil {
		t.commits[c] = commit
	}
	return commit, err
}
