package git

import (
	"context"
	"fmt"
	"os"

	"github.com/andon/andon/internal/lib/shellquote"
)

// moveWorktreeCommand returns a command for a hint, which works from any folder.
func moveWorktreeCommand(from, to string) string {
	return fmt.Sprintf("git -C %s worktree move . %s", shellquote.Word(from), shellquote.Word(to))
}

// moveAsideHint says how to free the path of a session's worktree.
func moveAsideHint(path string) string {
	info, err := os.Lstat(path)
	gitDir := gitDirOf(path)
	if err != nil || !info.IsDir() || gitDir == "" || !sameFile(checkoutOf(gitDir), path) {
		return "move it out of the way"
	}
	// After a plain mv, git would keep the path for the other worktree, and refuse to put ours there.
	return "move it out of the way with `" + moveWorktreeCommand(path, path+".aside") + "`"
}

// RequireInstalled says what to do if git can't be run. Without git, no folder looks like a repository.
func RequireInstalled(ctx context.Context) error {
	return explain(runner{}.run(ctx, "version"), "run git")
}
