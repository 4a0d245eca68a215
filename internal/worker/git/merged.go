package git

import "context"

// IsUnmerged reports whether the branch has commits that its base lacks. It needs
// no folder, and a branch that is gone has none.
func (w Worktree) IsUnmerged(ctx context.Context) (bool, error) {
	git := inRepo(w.CommonDir)
	tip, err := git.resolve(ctx, w.branchRef())
	if err != nil {
		return false, err
	}
	merged, err := w.isMerged(ctx, git, tip)
	return !merged, err
}

func (w Worktree) isMerged(ctx context.Context, git runner, tip string) (bool, error) {
	tips, err := w.baseTips(ctx, git)
	if err != nil {
		return false, err
	}
	first, err := w.firstCommit(ctx, git)
	if err != nil {
		return false, err
	}
	if merged, err := contains(ctx, git, tip, append(tips.all, first)...); err != nil || merged {
		return merged, err
	}
	return w.hasLanded(ctx, git, tip)
}

// hasLanded reports whether tip has nothing beyond the session's landings, and the base.
func (w Worktree) hasLanded(ctx context.Context, git runner, tip string) (bool, error) {
	past, err := w.landings(ctx, git)
	if err != nil || len(past) == 0 {
		return false, err
	}
	if taken, err := contains(ctx, git, tip, past.works()...); err != nil || taken {
		return taken, err
	}
	return past.cover(ctx, git, tip, tip)
}

// isSafelyOnTarget reports whether a tree that was made on head holds no work that is
// missing from the base, or from another branch that the session has landed on.
func (w Worktree) isSafelyOnTarget(ctx context.Context, git runner, tree, head string) (bool, error) {
	past, err := w.landings(ctx, git)
	if err != nil {
		return false, err
	}
	return past.cover(ctx, git, tree, head)
}

// landedWork returns the commits that the session's landings took, if a branch still has their changes.
func (w Worktree) landedWork(ctx context.Context, git runner) ([]string, error) {
	past, err := w.landings(ctx, git)
	return past.works(), err
}
