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
	ownChanges, err := f.ownChanges(ctx)
	if err != nil {
		return inherited, false, err
	}
	own := ownChanges[commit.identity()]
	if same, err := makesSameChange(ctx, f.git, commit, own); err != nil || same {
		return inherited, false, err
	}
	if same, err := makesSameChange(ctx, f.git, commit, originals); err != nil || same {
		return commit.change(), same, err
	}
	// An amend or a conflict has changed it, and what that added is the session's.
	return originals[len(originals)-1].change(), len(own) == 0, nil
}

// ownChanges returns, by identity, the commits that were written in the session and those that its landings made.
func (h *history) ownChanges(ctx context.Context) (map[string][]logEntry, error) {
	if h.byIdentity != nil {
		return h.byIdentity, nil
	}
	var authored []string
	for id, isNew := range h.made {
		if isNew {
			authored = append(authored, id)
		}
	}
	commits, err := listCommits(ctx, h.git, authored, "--no-walk")
	if err != nil {
		return nil, err
	}
	for _, mark := range h.marks {
		landed, err := listCommits(ctx, h.git, revisionRange([]string{mark.commit}, []string{mark.onto}))
		if err != nil {
			return nil, err
		}
		commits = append(commits, landed...)
	}
	h.byIdentity = map[string][]logEntry{}
	for _, commit := range commits {
		h.byIdentity[commit.identity()] = append(h.byIdentity[commit.identity()], commit)
	}
	return h.byIdentity, nil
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
