package create

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/checkpoint"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/git/internal/strutil"
	"github.com/andon/andon/internal/git/work"
)

// PlanFork chooses the folder and branch of a worktree that starts as w was at a checkpoint's commit: on the same
// HEAD, with the same uncommitted work, and with the same base to land on. It writes only to the fork's scratch
// folder.
func PlanFork(ctx context.Context, w git.Worktree, commit string, req git.Request) (git.Worktree, error) {
	if !fsutil.Exists(w.CommonDir) {
		return git.Worktree{}, w.RepoMissingError()
	}
	if err := checkpoint.Require(ctx, gitcmd.InRepo(w.CommonDir), commit); err != nil {
		return git.Worktree{}, err
	}
	head, err := gitcmd.InRepo(w.CommonDir).Resolve(ctx, commit+"^")
	if err != nil {
		return git.Worktree{}, err
	}
	req.Dir = w.Repo
	req.Base = head
	fork, err := git.Plan(ctx, req)
	if err != nil {
		return git.Worktree{}, err
	}
	fork.StartCommit = fork.BaseCommit
	fork.StartFiles = commit
	fork.Distrusted = w.IsDistrusted() // The fork gets the same files, which may have come from a sandbox.
	fork.Base = w.Base
	fork.BaseRef = w.BaseRef
	fork.BaseCommit = cmp.Or(w.BaseCommit, fork.BaseCommit)
	if !w.Owned && w.Branch != "" && w.Branch != "HEAD" {
		fork.Base = w.Branch
		fork.BaseRef = "refs/heads/" + w.Branch
	}
	if !w.Owned {
		return fork, nil
	}
	return fork, gitcmd.Explain(work.PassToFork(ctx, w, commit, fork), "read the history of "+w.Branch)
}

// ForkNotices tells the user which files of w a new fork lacks. leftOut has the paths that the fork's checkpoint
// left out.
func ForkNotices(ctx context.Context, w, fork git.Worktree, leftOut []string) (notices []string) {
	if len(leftOut) > 0 {
		notices = append(notices, fmt.Sprintf(
			"The fork lacks what its checkpoint left out as a nested repository, unreadable or over %d MiB: %s. Copy what you need from %s.",
			api.MaxCheckpointFile>>20, strutil.Abbreviate(leftOut), w.Path))
	}
	top, s, err := w.RequireCheckout()
	if err != nil {
		return notices // The ignored files were deleted with the folder.
	}
	// The list is only for a notice, so a failure is ignored.
	ignored, _ := gitcmd.InCheckout(top, s.GitDir).Records(ctx,
		"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	ignored = slices.DeleteFunc(ignored, func(name string) bool { return fsutil.Exists(filepath.Join(fork.Path, name)) })
	if len(ignored) > 0 {
		notices = append(notices, fmt.Sprintf("The fork lacks the ignored files of session %s: %s. Copy what you need from %s.",
			w.ID, strutil.ValidUTF8(strutil.Abbreviate(ignored)), top))
	}
	return notices
}
