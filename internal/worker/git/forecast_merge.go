package git

import (
	"context"
	"errors"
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
	borrowed []string
	commits  map[comparison]string
}

func newTrialMerger(commonDir, dir string) *trialMerger {
	git := inCheckout(dir, commonDir).withIndex(filepath.Join(dir, "index")).
		withEnv("GIT_OBJECT_DIRECTORY="+filepath.Join(dir, "objects")).
		withConfig("core.fsync=none", "core.looseCompression=1", "core.attributesFile="+os.DevNull,
			"merge.renames=true", "merge.renameLimit="+renameLimit, "merge.directoryRenames=conflict",
			"merge.conflictStyle=merge", "merge.renormalize=false", "merge.default=text")
	return &trialMerger{git: git, dir: dir, borrowed: []string{filepath.Join(commonDir, "objects")}, commits: map[comparison]string{}}
}

// borrow makes the works' objects readable.
func (t *trialMerger) borrow(works ...sighting) error {
	for _, work := range works {
		if !slices.Contains(t.borrowed, work.store) {
			t.borrowed = append(t.borrowed, work.store)
		}
	}
	info := filepath.Join(t.dir, "objects", "info")
	if err := os.MkdirAll(info, 0o700); err != nil {
		return err
	}
	return errors.Join(requireStores(works...), os.WriteFile(filepath.Join(info, "alternates"), []byte(strings.Join(t.borrowed, "\n")), 0o600))
}

// requireStores is asked after a merge too. No lock is held, so that no call
// waits for the forecast, and git can take a tree that has gone for an empty one.
func requireStores(works ...sighting) error {
	if slices.ContainsFunc(works, func(work sighting) bool { return storeID(work.store) != work.storeID }) {
		return errStoreGone
	}
	return nil
}

func (t *trialMerger) footprintOf(ctx context.Context, c comparison) (f footprint, _ error) {
	if err := t.borrow(); err != nil {
		return f, err
	}
	records, err := t.git.records(ctx, c.args("-z", "--name-status")...)
	for ; err == nil && len(records) > 1; records = records[2:] {
		oldName := ""
		if records[0][0] == 'R' {
			oldName, records = asUTF8(records[1]), records[1:]
		}
		f.change(oldName, asUTF8(records[1]))
	}
	return f, err
}

// withBase leaves the merge base to git, since the work may start from more than this tip has.
func (t *trialMerger) withBase(ctx context.Context, work sighting, tip string) (*verdict, error) {
	if err := t.borrow(work); err != nil {
		return nil, err
	}
	ours, err := t.commit(ctx, work.comparison)
	if err != nil {
		return nil, err
	}
	_, found, err := t.mergeCommits(ctx, tip, ours)
	if err = errors.Join(err, requireStores(work)); err != nil {
		return nil, err
	}
	return found, nil
}

// withEachOther first brings the work with the older start onto the newer start,
// so that neither is blamed for what the base did in between.
func (t *trialMerger) withEachOther(ctx context.Context, a, b sighting) (*verdict, error) {
	if err := t.borrow(a, b); err != nil {
		return nil, err
	}
	if a.from != b.from {
		err := t.git.run(ctx, "merge-base", "--is-ancestor", a.from, b.from)
		if exitedWith(err, 1) {
			a, b = b, a
		} else if err != nil {
			return nil, err
		}
		if a.to, _, err = t.mergeTrees(ctx, a.from, a.to, b.from+"^{tree}"); err != nil {
			return nil, err
		}
	}
	_, found, err := t.mergeTrees(ctx, b.from, a.to, b.to)
	if err = errors.Join(err, requireStores(a, b)); err != nil {
		return nil, err
	}
	return found, nil
}

// mergeTrees names the merge base by making it both sides' parent: git 2.39 has no option for it.
func (t *trialMerger) mergeTrees(ctx context.Context, base, ourTree, theirTree string) (tree string, _ *verdict, _ error) {
	ours, err := t.commit(ctx, comparison{base, ourTree})
	if err != nil {
		return "", nil, err
	}
	theirs, err := t.commit(ctx, comparison{base, theirTree})
	if err != nil {
		return "", nil, err
	}
	return t.mergeCommits(ctx, ours, theirs)
}

func (t *trialMerger) commit(ctx context.Context, c comparison) (string, error) {
	if commit := t.commits[c]; commit != "" {
		return commit, nil
	}
	commit, err := t.git.text(ctx, "commit-tree", "--no-gpg-sign", "-m", "Forecast", "-p", c.from, c.to)
	if err == nil {
		t.commits[c] = commit
	}
	return commit, err
}

func (t *trialMerger) mergeCommits(ctx context.Context, ours, theirs string) (tree string, _ *verdict, _ error) {
	out, err := t.git.records(ctx, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", "--allow-unrelated-histories", ours, theirs)
	switch {
	case len(out) == 0 || err != nil && !exitedWith(err, 1):
		return "", nil, errors.Join(errors.New("git could not merge"), err)
	case err == nil:
		return out[0], nil, nil
	}
	paths := out[1:]
	for i, name := range paths {
		// git moves a file out of a folder's way by adding its side's name.
		paths[i] = asUTF8(strings.TrimSuffix(strings.TrimSuffix(name, "~"+ours), "~"+theirs))
	}
	return out[0], newVerdict(paths), nil
}
