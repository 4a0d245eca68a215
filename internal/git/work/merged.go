package work

import (
	"context"
	"slices"

	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/gitcmd"
)

// IsUnmerged reports whether the branch has commits that its base lacks. It needs
// no folder, and a branch that is gone has none.
func IsUnmerged(ctx context.Context, w git.Worktree) (bool, error) {
	runner := gitcmd.InRepo(w.CommonDir)
	tip, err := runner.Resolve(ctx, w.BranchRef())
	if err != nil {
		return false, err
	}
	merged, err := IsMerged(ctx, w, runner, tip)
	return !merged, err
}

func IsMerged(ctx context.Context, w git.Worktree, runner gitcmd.Runner, tip string) (bool, error) {
	tips, err := readBaseTips(ctx, w, runner)
	if err != nil {
		return false, err
	}
	first, err := FirstCommit(ctx, w, runner)
	if err != nil {
		return false, err
	}
	if merged, err := gitcmd.Contains(ctx, runner, tip, append(tips.Commits, first)...); err != nil || merged {
		return merged, err
	}
	return HasLanded(ctx, w, runner, tip)
}

// HasLanded reports whether the session has landed, and tip has no work beyond that.
func HasLanded(ctx context.Context, w git.Worktree, runner gitcmd.Runner, tip string) (hasLanded bool, err error) {
	if marks, err := ReadMarks(ctx, w, runner); err != nil || len(marks) == 0 {
		return false, err
	}
	err = forEachTarget(ctx, w, runner, tip, func(h *History, work Work) (bool, error) {
		if len(work.Landed) == 0 {
			return false, nil
		}
		hasLanded, err = work.isEmpty(ctx, h.Trees, tip)
		if !hasLanded && err == nil && len(work.Own) == 0 {
			// tip lacks what landed without being committed.
			hasLanded, err = h.isWhollyOn(ctx, work.Target, work.Landed)
		}
		return hasLanded, err
	})
	return hasLanded, err
}

// IsSafelyOnTarget reports whether a tree that was made on head holds no work that is
// missing from the base, or from another branch that the session has landed on.
func IsSafelyOnTarget(ctx context.Context, w git.Worktree, runner gitcmd.Runner, tree, head string) (safe bool, err error) {
	if head == "" || !w.Owned {
		return false, nil
	}
	err = forEachTarget(ctx, w, runner, head, func(h *History, work Work) (bool, error) {
		safe, err = work.isEmpty(ctx, h.Trees, tree)
		return safe, err
	})
	return safe, err
}

// LandedWork returns the commits that the session's landings took, if a branch still has their changes.
func LandedWork(ctx context.Context, w git.Worktree, runner gitcmd.Runner) (works []string, _ error) {
	if marks, err := ReadMarks(ctx, w, runner); err != nil || len(marks) == 0 {
		return nil, err
	}
	err := forEachTip(ctx, w, runner, func(h *History, tip string) (bool, error) {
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
func (h *History) isWhollyOn(ctx context.Context, target string, held Marks) (bool, error) {
	last := held[len(held)-1]
	if last.partial {
		return false, nil
	}
	work, err := h.AgainstWithMarks(ctx, held, target, last.Work)
	if err != nil {
		return false, err
	}
	return work.isEmpty(ctx, h.Trees, last.Work)
}

// forEachTarget works out head's work for each tip of forEachTip.
func forEachTarget(ctx context.Context, w git.Worktree, runner gitcmd.Runner, head string, visit func(*History, Work) (done bool, err error)) error {
	return forEachTip(ctx, w, runner, func(h *History, tip string) (bool, error) {
		work, err := h.Against(ctx, tip, head)
		if err != nil {
			return false, err
		}
		return visit(h, work)
	})
}

// forEachTip visits the base and the branches that the session has landed on, here and on remotes.
func forEachTip(ctx context.Context, w git.Worktree, runner gitcmd.Runner, visit func(h *History, tip string) (done bool, err error)) error {
	return gitcmd.WithPrivateObjects(ctx, runner, func(runner gitcmd.Runner) error {
		h, err := ReadHistory(ctx, w, runner)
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
