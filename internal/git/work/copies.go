package work

import (
	"context"
	"slices"

	"github.com/andon/andon/internal/git/gitcmd"
)

// copyFinder recognizes inherited commits that were copied into the session's history. After the base drops a
// commit, `git rebase` replays that commit along with the session's own.
type copyFinder struct {
	*History
	originals map[string][]gitcmd.Commit // commits that were once on the base, by identity
}

func newCopyFinder(h *History, onceOnBase []gitcmd.Commit, inHistory commitGraph) *copyFinder {
	f := &copyFinder{History: h, originals: map[string][]gitcmd.Commit{}}
	for _, commit := range onceOnBase {
		if _, held := inHistory[commit.ID]; !held && len(commit.Parents) < 2 {
			f.originals[commit.Identity()] = append(f.originals[commit.Identity()], commit)
		}
	}
	return f
}

// find reports whether a commit is a copy of an inherited one, and returns the inherited change.
func (f *copyFinder) find(ctx context.Context, commit gitcmd.Commit) (inherited gitcmd.Range, isCopy bool, err error) {
	originals := slices.DeleteFunc(slices.Clone(f.originals[commit.Identity()]), func(original gitcmd.Commit) bool {
		return original.Committed > commit.Committed
	})
	if len(originals) == 0 || len(commit.Parents) > 1 || f.local.isOriginal(commit.ID) {
		return inherited, false, nil
	}
	ownChanges, err := f.ownChanges(ctx)
	if err != nil {
		return inherited, false, err
	}
	own := ownChanges[commit.Identity()]
	if same, err := makesSameChange(ctx, f.Git, commit, own); err != nil || same {
		return inherited, false, err
	}
	if same, err := makesSameChange(ctx, f.Git, commit, originals); err != nil || same {
		return commit.Change(), same, err
	}
	if len(own) > 0 {
		return inherited, false, nil
	}
	if replayed, err := f.isReplayOfAny(ctx, commit, originals); err != nil || replayed {
		return commit.Change(), replayed, err
	}
	// An amend or a conflict resolution has changed the copy. Only the original change is inherited, and the rest is
	// the session's.
	return originals[len(originals)-1].Change(), true, nil
}

// isReplayOfAny reports whether replaying one of the originals on the commit's parent gives the commit's files.
//
// Such a copy can have a smaller patch than its original. For example, the base had a commit that adds A, and then
// an amended version that adds A and B. If a rebase replays both, the second copy adds only B.
func (f *copyFinder) isReplayOfAny(ctx context.Context, commit gitcmd.Commit, originals []gitcmd.Commit) (bool, error) {
	for _, original := range originals {
		if len(commit.Parents) == 0 || len(original.Parents) == 0 {
			continue
		}
		replayed, err := f.Trees.apply(ctx, commit.Parents[0], original.Change(), keepTheirs)
		if err != nil {
			return false, err
		}
		if same, err := gitcmd.SameFiles(ctx, f.Git, replayed, commit.ID); err != nil || same {
			return same, err
		}
	}
	return false, nil
}

// ownChanges returns, by identity, the commits that were written in the session and those that its landings made.
func (h *History) ownChanges(ctx context.Context) (map[string][]gitcmd.Commit, error) {
	if h.byIdentity != nil {
		return h.byIdentity, nil
	}
	var authored []string
	for id, isNew := range h.local {
		if isNew {
			authored = append(authored, id)
		}
	}
	commits, err := gitcmd.ListCommits(ctx, h.Git, authored, "--no-walk")
	if err != nil {
		return nil, err
	}
	for _, mark := range h.Marks {
		if _, found := h.forkPointBefore(mark); found {
			continue
		}
		landed, err := gitcmd.ListCommits(ctx, h.Git, gitcmd.RevisionRange([]string{mark.Commit}, []string{mark.Onto}))
		if err != nil {
			return nil, err
		}
		commits = append(commits, landed...)
	}
	h.byIdentity = map[string][]gitcmd.Commit{}
	for _, commit := range commits {
		h.byIdentity[commit.Identity()] = append(h.byIdentity[commit.Identity()], commit)
	}
	return h.byIdentity, nil
}

func makesSameChange(ctx context.Context, runner gitcmd.Runner, commit gitcmd.Commit, others []gitcmd.Commit) (bool, error) {
	if len(others) == 0 {
		return false, nil
	}
	want, err := gitcmd.DigestChange(ctx, runner, commit.Change())
	if err != nil {
		return false, err
	}
	for _, other := range others {
		if digest, err := gitcmd.DigestChange(ctx, runner, other.Change()); err != nil || digest == want {
			return err == nil, err
		}
	}
	return false, nil
}
