package work

import (
	"context"
	"slices"

	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/strutil"
)

// IsUnmerged reports whether the session's branch has commits that its base lacks. It does not need the worktree's
// folder. It reports false for a branch that is gone.
func IsUnmerged(ctx context.Context, w git.Worktree) (bool, error) {
	runner := gitcmd.InRepo(w.CommonDir)
	tip, err := runner.Resolve(ctx, w.BranchRef())
	if err != nil {
		return false, err
	}
	merged, err := IsMerged(ctx, w, runner, tip)
	return !merged, err
}

// IsMerged reports whether the base has everything up to tip, either as commits or through a landing.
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
	err = forEachTarget(ctx, w, runner, tip, func(h *History, pending Work) (bool, error) {
		if len(pending.Landed) == 0 {
			return false, nil
		}
		hasLanded, err = pending.isEmpty(ctx, h.Trees, tip)
		if !hasLanded && err == nil && len(pending.Own) == 0 {
			// tip lacks the changes that landed without being committed.
			hasLanded, err = h.hasAllWork(ctx, pending.Target, pending.Landed)
		}
		return hasLanded, err
	})
	return hasLanded, err
}

// IsSafelyOnTarget reports whether all the work in a tree, which was made on top of head, is on the base or on
// another branch that the session has landed on.
func IsSafelyOnTarget(ctx context.Context, w git.Worktree, runner gitcmd.Runner, tree, head string) (safe bool, err error) {
	if head == "" || !w.Owned {
		return false, nil
	}
	err = forEachTarget(ctx, w, runner, head, func(h *History, pending Work) (bool, error) {
		safe, err = pending.isEmpty(ctx, h.Trees, tree)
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
		found, err := h.landingsOn(ctx, tip)
		if err != nil || len(found) == 0 {
			return false, err
		}
		complete, err := h.hasAllWork(ctx, tip, found)
		if complete {
			works = append(works, found.works()...)
		}
		return false, err
	})
	return works, err
}

// EditedLandings returns the landings that count as being on a branch, although no branch has their whole change:
// an amend or a rebase has replaced or removed a part of it.
func EditedLandings(ctx context.Context, w git.Worktree, runner gitcmd.Runner) (edited Marks, _ error) {
	if marks, err := ReadMarks(ctx, w, runner); err != nil || len(marks) == 0 {
		return nil, err
	}
	intact := map[string]bool{} // by landed commit
	err := forEachTip(ctx, w, runner, func(h *History, tip string) (bool, error) {
		found, err := h.landingsOn(ctx, tip)
		if err != nil {
			return false, err
		}
		for _, m := range found {
			isIntact, err := m.isIntactIn(ctx, h.Trees, tip)
			if err != nil {
				return false, err
			}
			if isIntact {
				intact[m.Commit] = true
			} else {
				edited = append(edited, m)
			}
		}
		return false, nil
	})
	return slices.DeleteFunc(edited, func(m Mark) bool { return intact[m.Commit] }), err
}

// isIntactIn reports whether tip has the landing's change without any edit. m must come from landingsOn for
// that tip.
func (m Mark) isIntactIn(ctx context.Context, trees *TreeEditor, tip string) (bool, error) {
	if !m.rewritten {
		return true, nil
	}
	exact := m.change()
	exact.mayBeEdited = false
	if has, err := exact.isIn(ctx, trees, tip); err != nil || has {
		return has, err
	}
	return exact.isInFilesOf(ctx, trees, tip)
}

// hasAllWork reports whether a target that has these landings has all the work that the last of them took. Some of
// that work is missing if an earlier landing was dropped from the branch.
func (h *History) hasAllWork(ctx context.Context, target string, found Marks) (bool, error) {
	last := found[len(found)-1]
	if last.partial {
		return false, nil
	}
	pending, err := h.AgainstWithMarks(ctx, found, target, last.Work)
	if err != nil {
		return false, err
	}
	return pending.isEmpty(ctx, h.Trees, last.Work)
}

// forEachTarget calls visit with the work of head against each tip that forEachTip visits.
func forEachTarget(ctx context.Context, w git.Worktree, runner gitcmd.Runner, head string, visit func(*History, Work) (done bool, err error)) error {
	return forEachTip(ctx, w, runner, func(h *History, tip string) (bool, error) {
		pending, err := h.Against(ctx, tip, head)
		if err != nil {
			return false, err
		}
		return visit(h, pending)
	})
}

// forEachTip calls visit with each tip, local or remote, of the base and of the branches that the session has landed
// on, until visit is done.
func forEachTip(ctx context.Context, w git.Worktree, runner gitcmd.Runner, visit func(h *History, tip string) (done bool, err error)) error {
	return gitcmd.WithPrivateObjects(ctx, runner, func(runner gitcmd.Runner) error {
		h, err := ReadHistory(ctx, w, runner)
		if err != nil {
			return err
		}
		defer h.Close()
		for _, tip := range strutil.SortedUnique(h.currentTips) {
			if done, err := visit(h, tip); err != nil || done {
				return err
			}
		}
		return nil
	})
}
