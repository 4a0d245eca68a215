package git

import (
	"errors"
	"fmt"
	"strings"

	"github.com/andon/andon/api"
)

const codeGitFailed = "git_failed"

const (
	codeGitMissing  = "git_missing"
	codeRepoMissing = "repo_missing"
)

const (
	codeBadBase          = "bad_base"
	codeNoSuchFolder     = "no_such_folder"
	codeNotARepo         = "not_a_repo"
	codeNoCommits        = "no_commits"
	codeWorktreeMissing  = "worktree_missing"
	codeWorktreeReplaced = "worktree_replaced"
	codeCopying          = "sandbox_copying"
)

const (
	codeBranchExists  = "branch_exists"
	codeBranchMissing = "branch_missing"
)

const (
	codeCantSign    = "cant_sign"
	codeNoRemote    = "no_remote"
	codePushRefused = "push_refused"
)

const codeCheckpointGone = "checkpoint_gone"

const codeTooMuch = "too_much_to_save"

const codeNotInDiff = "not_in_diff"

const (
	codeTrashFailed    = "trash_failed"
	codeWorktreeLocked = "worktree_locked"
)

// explain makes a problem of a refusal by git, whose cause is mostly the user's to mend.
func explain(err error, doing string) error {
	if err == nil {
		return nil
	}
	if _, ok := errors.AsType[*api.Problem](err); ok {
		return err
	}
	if f, ok := errors.AsType[*failure](err); ok {
		return api.Conflict(codeGitFailed, "can't %s: %v", doing, f).WithHint("fix what git reports, then try again")
	}
	return fmt.Errorf("%s: %w", doing, err)
}

func (w Worktree) missing() error {
	hint := "put the folder back"
	if w.Owned {
		hint = "resume the session to restore its last checkpoint"
	}
	return api.Conflict(codeWorktreeMissing, "the session's folder %s is gone", w.Path).WithHint("%s", hint)
}

func (w Worktree) replaced() error {
	return api.Conflict(codeWorktreeReplaced, "%s is not the worktree that Andon made", w.Path).
		WithHint("%s, then resume the session", moveAsideHint(w.Path))
}

func (w Worktree) repoMissing() error {
	hint := "if it has moved, run `git worktree repair` in it; otherwise remove the session"
	if !w.Owned || !exists(w.Path) {
		// Only the link in a worktree's folder can lead us to the new place.
		hint = "if it has moved, move it back and resume the session; otherwise remove the session"
	}
	return api.Conflict(codeRepoMissing, "the repository at %s is gone, or no longer knows this worktree", w.MainRepo).WithHint("%s", hint)
}

// someOf names the first few of a list that may be long.
func someOf(names []string) string {
	const shown = 5
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}
