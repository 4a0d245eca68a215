package git

import (
	"fmt"
	"os"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/git/internal/layout"
	"github.com/andon/andon/internal/lib/shellquote"
)

// The codes of the problems that this package returns.
const (
	CodeBadBase          = "bad_base"
	codeNoSuchFolder     = "no_such_folder"
	codeNotARepo         = "not_a_repo"
	codeNoCommits        = "no_commits"
	CodeWorktreeMissing  = "worktree_missing"
	codeWorktreeReplaced = "worktree_replaced"
	codeCopying          = "sandbox_copying"
)

// MissingError returns the problem for a session whose folder is gone.
func (w Worktree) MissingError() error {
	hint := "put the folder back"
	if w.Owned {
		hint = "resume the session to restore its last checkpoint"
	}
	return api.Conflict(CodeWorktreeMissing, "the session's folder %s is gone", w.Path).WithHint("%s", hint)
}

// ReplacedError returns the problem for a session whose path holds something that Andon did not make.
func (w Worktree) ReplacedError() error {
	return api.Conflict(codeWorktreeReplaced, "%s is not the worktree that Andon made", w.Path).
		WithHint("%s, then resume the session", moveAsideHint(w.Path))
}

// RepoMissingError returns the problem for a session whose repository is gone, or no longer lists the worktree.
func (w Worktree) RepoMissingError() error {
	hint := "if it has moved, run `git worktree repair` in it; otherwise remove the session"
	if !w.Owned || !fsutil.Exists(w.Path) {
		// The new location can only be found through the .git file in a worktree's folder.
		hint = "if it has moved, move it back and resume the session; otherwise remove the session"
	}
	return api.Conflict(gitcmd.CodeRepoMissing, "the repository at %s is gone, or no longer knows this worktree", w.MainRepo).WithHint("%s", hint)
}

// MoveWorktreeCommand returns the command that moves a worktree, for a hint. It works from any folder.
func MoveWorktreeCommand(from, to string) string {
	return fmt.Sprintf("git -C %s worktree move . %s", shellquote.Word(from), shellquote.Word(to))
}

// moveAsideHint tells the user how to free the path of a session's worktree.
func moveAsideHint(path string) string {
	info, err := os.Lstat(path)
	gitDir := layout.GitDirOf(path)
	if err != nil || !info.IsDir() || gitDir == "" || !fsutil.SameFile(layout.CheckoutOf(gitDir), path) {
		return "move it out of the way"
	}
	// After a plain mv, git would still reserve the path for the other worktree, and refuse to put the session's
	// worktree there.
	return "move it out of the way with `" + MoveWorktreeCommand(path, path+".aside") + "`"
}
