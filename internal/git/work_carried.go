package git

import (
	"context"
	"slices"
)

// addCarried adds landed changes that the session's files still have, although the base has since taken them out.
//
// git does not know that a squash holds the session's commits. If someone then removes the landed file, and
// the agent merges the base or rebases onto it, git keeps the agent's copy. That is no new work of the session's.
func (b *startBuilder) addCarried(ctx context.Context, takenIn landings, own []logEntry) (found bool, _ error) {
	before := b.commit
	for _, commit := range slices.Backward(own) {
		base, unaware, err := b.takingIn(ctx, commit)
		if err != nil {
			return false, err
		}
		if unaware == "" {
			continue
		}
		earlierBase, err := mergeBase(ctx, b.git, unaware, base)
		if err != nil {
			return false, err
		}
		unknown, err := b.notTakenIn(ctx, takenIn, earlierBase)
		if err != nil {
			return false, err
		}
		stillAhead, err := b.notTakenIn(ctx, unknown, base)
		if err != nil {
			return false, err
		}
		if err := b.addKept(ctx, unknown[:len(unknown)-len(stillAhead)], base, commit.id); err != nil {
			return false, err
		}
	}
	return b.commit != before, nil
}

// takingIn returns, for a merge or a commit that a rebase replayed, the base that it
// took in and the session's commit from before that. They are empty for other commits.
func (b *startBuilder) takingIn(ctx context.Context, commit logEntry) (base, earlier string, _ error) {
	if len(commit.parents) == 2 {
		return commit.parents[1], commit.parents[0], nil
	}
	if isNew, madeHere := b.made[commit.id]; isNew || !madeHere {
		return "", "", nil
	}
	authored, err := b.ownChanges(ctx)
	for _, original := range authored[commit.identity()] {
		if b.made[original.id] {
			return b.frontier[len(b.frontier)-1], original.id, nil
		}
	}
	return "", "", err
}

// addKept adds the part of the landings that base lacks and that result has.
func (b *startBuilder) addKept(ctx context.Context, marks landings, base, result string) (err error) {
	restored := base
	for _, mark := range marks {
		restored, err = b.trees.apply(ctx, restored, comparison{mark.from, mark.work}, keepOurs)
		if err != nil {
			return err
		}
	}
	if restored == base {
		return nil
	}
	kept, err := b.trees.withoutMissing(ctx, base, result, restored)
	if err == nil && kept != base {
		b.commit, err = b.trees.apply(ctx, b.commit, comparison{base, kept}, keepOurs)
	}
	return err
}
