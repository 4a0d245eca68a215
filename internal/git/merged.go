package git

import (
	"context"
	"slices"
)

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

// hasLanded reports whether the session has landed, and tip has no work beyond that.
func (w Worktree) hasLanded(ctx context.Context, git runner, tip string) (hasLanded bool, err error) {
	if marks, err := w.marks(ctx, git); err != nil || len(marks) == 0 {
		return false, err
	}
	err = w.forEachTarget(ctx, git, tip, func(h *history, work work) (bool, error) {
		if len(work.landed) == 0 {
			return false, nil
		}
		hasLanded, err = work.isEmpty(ctx, h.trees, tip)
		if !hasLanded && err == nil && len(work.own) == 0 {
			// tip lacks what landed without being committed.
			hasLanded, err = h.isWhollyOn(ctx, work.target, work.landed)
		}
		return hasLanded, err
	})
	return hasLanded, err
}

// isSafelyOnTarget reports whether a tree that was made on head holds no work that is
// missing from the base, or from another branch that the session has landed on.
func (w Worktree) isSafelyOnTarget(ctx context.Context, git runner, tree, head string) (safe bool, err error) {
	if head == "" || !w.Owned {
		return false, nil
	}
	err = w.forEachTarget(ctx, git, head, func(h *history, work work) (bool, error) {
		safe, err = work.isEmpty(ctx, h.trees, tree)
		return safe, err
	})
	return safe, err
}

// landedWork returns the commits that the session's landings took, if a branch still has their changes.
func (w Worktree) landedWork(ctx context.Context, git runner) (works []string, _ error) {
	if marks, err := w.marks(ctx, git); err != nil || len(marks) == 0 {
		return nil, err
	}
	err := w.forEachTip(ctx, git, func(h *history, tip string) (bool, error) {
		held, err := h.landingsOn(ctx, tip)
		if err != nil || len(held) == 0 {
			return false, err
		}
		whole, err := h.isWhollyOn(ctx, tip, held)
		if whole {
			works = append(works, held.works()...)
		}
		return false, err
	})
	return works, err
}

// isWhollyOn reports whether a target that holds these landings has all the work that the
// last of them took. It does not if an earlier landing was dropped from under that one.
func (h *history) isWhollyOn(ctx context.Context, target string, held landings) (bool, error) {
	last := held[len(held)-1]
	if last.partial {
		return false, nil
	}
	work, err := h.workAfter(ctx, held, target, last.work)
	if err != nil {
		return false, err
	}
	return work.isEmpty(ctx, h.trees, last.work)
}

// forEachTarget works out head's work for each tip of forEachTip.
func (w Worktree) forEachTarget(ctx context.Context, git runner, head string, visit func(*history, work) (done bool, err error)) error {
	return w.forEachTip(ctx, git, func(h *history, tip string) (bool, error) {
		work, err := h.workOn(ctx, tip, head)
		if err != nil {
			return false, err
		}
		return visit(h, work)
	})
}

// forEachTip visits the base and the branches that the session has landed on, here and on remotes.
func (w Worktree) forEachTip(ctx context.Context, git runner, visit func(h *history, tip string) (done bool, err error)) error {
	return withPrivateObjects(ctx, git, func(git runner) error {
		h, err := w.readHistory(ctx, git)
		if err != nil {
			return err
		}
		defer h.Close()
		for _, tip := range slices.Compact(slices.Sorted(slices.Values(h.currentTips))) {
			if done, err := visit(h, tip); err != nil || done {
				return err
			}
		}
		return nil
	})
}

// isEmpty reports whether the target lacks nothing of the work in a tree.
func (w *work) isEmpty(ctx context.Context, trees *treeEditor, tree string) (bool, error) {
	c, err := w.pending(ctx, trees, tree)
	if err != nil {
		return false, err
	}
	return sameFiles(ctx, trees.git, c.from, c.to)
}
