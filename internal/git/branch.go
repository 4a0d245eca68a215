package git

import (
	"context"
	"slices"

	"github.com/andon/andon/internal/git/gitcmd"
)

func (w Worktree) OwnsBranch(ctx context.Context, runner gitcmd.Runner) bool {
	reasons, _ := runner.Lines(ctx, "log", "--walk-reflogs", "--format=%gs", w.BranchRef(), "--")
	return slices.Contains(reasons, w.Stamp())
}

// DeleteBranch is refused by git while any worktree has the branch checked out.
func (w Worktree) DeleteBranch(ctx context.Context, commonDir string) error {
	return WithRegistryLock(ctx, commonDir, func(runner gitcmd.Runner) error {
		return runner.Run(ctx, "branch", "--quiet", "-D", w.Branch)
	})
}
