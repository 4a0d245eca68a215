package git

import (
	"context"
	"slices"
)

// copyFinder recognises inherited commits that have been copied into the session's history.
// After the base drops a commit, `git rebase` replays it along with the session's own.
type copyFinder struct {
	*history
	originals map[string][]logEntry // commits that were once on the base, by identity
	ownWork   map[string][]logEntry // the session's own changes, by identity; read on first use
}

func newCopyFinder(h *history, onceOnBase []logEntry, inHistory commitGraph) *copyFinder {
	f := &copyFinder{history: h, originals: map[string][]logEntry{}}
	for _, commit := range onceOnBase {
		if _, held := inHistory[commit.id]; !held && len(commit.parents) < 2 {
			f.originals[commit.identity()] = append(f.originals[commit.identity()], commit)
		}
	}
	return f
}

// find returns the inherited change that a commit carries, if there is one.
func (f *copyFinder) find(ctx context.Context, commit logEntry) (inherited comparison, isCopy bool, err error) {
	originals := slices.DeleteFunc(slices.Clone(f.originals[commit.identity()]), func(original logEntry) bool {
		return original.committed > commit.committed
	})
	if len(originals) == 0 || len(commit.parents) > 1 || f.made[commit.id] {
		return inherited, false, nil
	}
	if err := f.readOwnWork(ctx); err != nil {
		return inherited, false, err
	}
	own := f.ownWork[commit.identity()]
	if same, err := makesSameChange(ctx, f.git, commit, own); err != nil || same {
		return inherited, false, err
	}
	if same, err := makesSameChange(ctx, f.git, commit, originals); err != nil || same {
		return commit.change(), same, err
	}
	// An amend or a conflict has changed it, and what that added is the session's.
	return originals[len(originals)-1].change(), len(own) == 0, nil
}

func (f *copyFinder) readOwnWork(ctx context.Context) error {
	if f.ownWork != nil {
		return nil
	}
	var authored []string
	for id, isNew := range f.made {
		if isNew {
			authored = append(authored, id)
		}
	}
	commits, err := listCommits(ctx, f.git, authored, "--no-walk")
	if err != nil {
		return err
	}
	for _, mark := range f.marks {
		landed, err := listCommits(ctx, f.git, revisionRange([]string{mark.commit}, []string{mark.onto}))
		if err != nil {
			return err
		}
		commits = append(commits, landed...)
	}
	f.ownWork = map[string][]logEntry{}
	for _, commit := range commits {
		f.ownWork[commit.identity()] = append(f.ownWork[commit.identity()], commit)
	}
	return nil
}

func makesSameChange(ctx context.Context, git runner, commit logEntry, others []logEntry) (bool, error) {
	if len(others) == 0 {
		return false, nil
	}
	want, err := digestChange(ctx, git, commit.change())
	if err != nil {
		return false, err
	}
	for _, other := range others {
		if digest, err := digestChange(ctx, git, other.change()); err != nil || digest == want {
			return err == nil, err
		}
	}
	return false, nil
}
