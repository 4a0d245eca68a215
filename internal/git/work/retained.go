package work

import (
	"context"
	"slices"

	"github.com/andon/andon/internal/git/gitcmd"
)

// addRetained adds the landed changes that the session's files still have, although the base removed them later.
//
// Git does not know that a squash holds the session's commits. If someone then removes the landed file, and the
// agent merges the base or rebases onto it, git keeps the agent's copy. That copy is not new work.
func (b *startBuilder) addRetained(ctx context.Context, mergedBack Marks, own []gitcmd.Commit) (found bool, _ error) {
	before := b.commit
	for _, commit := range slices.Backward(own) {
		base, beforeMerge, err := b.mergedBase(ctx, commit)
		if err != nil {
			return false, err
		}
		if beforeMerge == "" {
			continue
		}
		earlierBase, err := gitcmd.MergeBase(ctx, b.Git, beforeMerge, base)
		if err != nil {
			return false, err
		}
		notYetMerged, err := b.notMergedBack(ctx, mergedBack, earlierBase)
		if err != nil {
			return false, err
		}
		stillAhead, err := b.notMergedBack(ctx, notYetMerged, base)
		if err != nil {
			return false, err
		}
		if err := b.addKept(ctx, notYetMerged[:len(notYetMerged)-len(stillAhead)], base, commit.ID); err != nil {
			return false, err
		}
	}
	return b.commit != before, nil
}

// mergedBase returns, for a merge or a commit that a rebase replayed, the base that it brought in and the session's
// commit from before that. Both are empty for any other commit.
func (b *startBuilder) mergedBase(ctx context.Context, commit gitcmd.Commit) (base, earlier string, _ error) {
	if len(commit.Parents) == 2 {
		return commit.Parents[1], commit.Parents[0], nil
	}
	if !b.local.isRewrite(commit.ID) {
		return "", "", nil
	}
	authored, err := b.ownChanges(ctx)
	for _, original := range authored[commit.Identity()] {
		if b.local.isOriginal(original.ID) {
			return b.frontier[len(b.frontier)-1], original.ID, nil
		}
	}
	return "", "", err
}

// addKept adds the part of the landings that base lacks, and that the commit result still has.
func (b *startBuilder) addKept(ctx context.Context, marks Marks, base, result string) (err error) {
	restored := base
	for _, mark := range marks {
		restored, err = b.Trees.apply(ctx, restored, gitcmd.Range{From: mark.From, To: mark.Work}, keepOurs)
		if err != nil {
			return err
		}
	}
	if restored == base {
		return nil
	}
	kept, err := b.Trees.withoutMissing(ctx, base, result, restored)
	if err == nil && kept != base {
		b.commit, err = b.Trees.apply(ctx, b.commit, gitcmd.Range{From: base, To: kept}, keepOurs)
	}
	return err
}
