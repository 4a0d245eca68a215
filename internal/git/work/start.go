package work

import (
	"context"
	"slices"

	"github.com/andon/andon/internal/git/gitcmd"
)

// startBuilder builds Work.Start, in the steps that the comment on Work lists.
type startBuilder struct {
	*History
	target   string
	frontier []string // the newest inherited commits; the ones on the target are last
	commit   string   // the start so far
}

// addInherited performs steps 1 to 3.
func (b *startBuilder) addInherited(ctx context.Context, commits classifiedCommits, landed Marks) (err error) {
	if err := b.mergeFrontier(ctx); err != nil {
		return err
	}
	if err := b.removeOwn(ctx, landed, commits.buried); err != nil {
		return err
	}
	for _, copied := range commits.copies {
		b.commit, err = b.Trees.apply(ctx, b.commit, copied, keepOurs)
		if err != nil {
			return err
		}
	}
	return nil
}

// addOwnLanded performs step 4. retained reports that the files have landed changes which the base has since
// removed.
func (b *startBuilder) addOwnLanded(ctx context.Context, commits classifiedCommits, included Marks) (retained bool, _ error) {
	ahead, err := b.notMergedBack(ctx, included, b.frontier...)
	if err != nil {
		return false, err
	}
	if mergedBack := included[:len(included)-len(ahead)]; len(mergedBack) > 0 {
		retained, err = b.addRetained(ctx, mergedBack, commits.above)
		if err != nil {
			return false, err
		}
	}
	if err := b.addLanded(ctx, ahead); err != nil {
		return false, err
	}
	for _, point := range b.Ledger.Shared {
		if err := b.addShared(ctx, point); err != nil {
			return false, err
		}
	}
	return retained, nil
}

// mergeFrontier merges the commits of the frontier. There is more than one only if the session has both an old and a
// rewritten base.
func (b *startBuilder) mergeFrontier(ctx context.Context) (err error) {
	b.commit = b.frontier[0]
	for _, newer := range b.frontier[1:] {
		b.commit, err = b.Trees.join(ctx, b.commit, newer)
		if err != nil {
			return err
		}
	}
	return nil
}

// removeOwn removes the session's changes that reached a branch and were merged back from it, but that the target
// lacks. Those changes are work again, or are still work for this target.
func (b *startBuilder) removeOwn(ctx context.Context, landed Marks, buried []gitcmd.Commit) error {
	for _, mark := range slices.Backward(b.Marks) {
		if err := b.removeLanding(ctx, mark, landed); err != nil {
			return err
		}
	}
	if len(buried) == 0 {
		return nil
	}

	// The remaining commits reached the base without a landing.
	unmarked, err := gitcmd.MissingFrom(ctx, b.Git, b.frontier, append(b.Marks.works(), b.target))
	if err != nil {
		return err
	}
	for _, commit := range buried {
		if !unmarked[commit.ID] || len(commit.Parents) != 1 {
			continue
		}
		kept, err := branchChange{Range: commit.Change()}.isIn(ctx, b.Trees, b.target)
		if err == nil && !kept {
			b.commit, err = b.Trees.apply(ctx, b.commit, gitcmd.Range{From: commit.ID, To: commit.Parents[0]}, keepOurs)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// removeLanding removes the part of a landing that the frontier has and the target lacks.
func (b *startBuilder) removeLanding(ctx context.Context, mark Mark, held Marks) error {
	at := slices.IndexFunc(held, func(l Mark) bool { return l.markCommit == mark.markCommit })
	if at >= 0 && !held[at].partial {
		return nil
	}
	cameBack, err := mark.change().isIn(ctx, b.Trees, b.frontier...)
	if err == nil && !cameBack {
		mark, cameBack, err = mark.partHeldBy(ctx, b.Trees, b.frontier...)
	}
	if err != nil || !cameBack {
		return err
	}
	undo := gitcmd.Range{From: mark.Work, To: mark.From}
	if at >= 0 {
		if onTarget, err := gitcmd.Contains(ctx, b.Git, mark.Commit, held[at].Commit); err != nil || onTarget {
			return err
		}
		undo = gitcmd.Range{From: mark.Commit, To: held[at].Commit}
	}
	if point, found := b.forkPointBefore(mark); found {
		undo.From, err = point.sharedPart(ctx, b.Trees, gitcmd.Range{From: undo.To, To: undo.From})
		if err != nil {
			return err
		}
	}
	b.commit, err = b.Trees.apply(ctx, b.commit, undo, keepOurs)
	return err
}

// addLanded adds the landings that the session has not yet merged back from the target.
func (b *startBuilder) addLanded(ctx context.Context, ahead Marks) error {
	for _, mark := range ahead {
		if b.commit == mark.From {
			b.commit = mark.Work
			continue
		}
		newer, err := gitcmd.MissingFrom(ctx, b.Git, b.frontier, []string{mark.Work})
		if err != nil {
			return err
		}
		// If the session has merged newer commits since the landing, it has already resolved any conflict with them.
		side := keepTheirs
		if len(newer) > 0 {
			side = keepOurs
		}
		b.commit, err = b.Trees.apply(ctx, b.commit, gitcmd.Range{From: mark.From, To: mark.Work}, side)
		if err != nil {
			return err
		}
	}
	return nil
}

// notMergedBack returns the landings after the last one that the tips have. A branch that received a landing also
// received all the work before it, so the earlier landings need no check.
func (b *startBuilder) notMergedBack(ctx context.Context, included Marks, tips ...string) (Marks, error) {
	if len(included) == 0 {
		return nil, nil
	}
	missing, err := gitcmd.MissingFrom(ctx, b.Git, included.commits(), tips)
	if err != nil {
		return nil, err
	}
	for i, mark := range slices.Backward(included) {
		mergedBack := !missing[mark.Commit]
		if !mergedBack && mark.rewritten {
			mergedBack, err = mark.change().isRewrittenIn(ctx, b.Trees, tips...)
			if err != nil {
				return nil, err
			}
		}
		if mergedBack {
			return included[i+1:], nil
		}
	}
	return included, nil
}
