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
