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

// ForkNotices says what a fork that has just been made lacks of this worktree. leftOut is that of its checkpoint.
func ForkNotices(ctx context.Context, w git.Worktree, fork git.Worktree, leftOut []string) (notices []string) {
	if len(leftOut) > 0 {
		notices = append(notices, fmt.Sprintf(
			"The fork lacks what its checkpoint left out as a nested repository, unreadable or over %d MiB: %s. Copy what you need from %s.",
			api.MaxCheckpointFile>>20, strutil.Abbreviate(leftOut), w.Path))
	}
	top, s, err := w.RequireCheckout()
	if err != nil {
		return notices // Its ignored files went with its folder.
	}
	ignored, _ := gitcmd.InCheckout(top, s.GitDir).Records(ctx, // They are only wanted for a notice, so a failure finds none.
		"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	ignored = slices.DeleteFunc(ignored, func(name string) bool { return fsutil.Exists(filepath.Join(fork.Path, name)) })
	if len(ignored) > 0 {
		notices = append(notices, fmt.Sprintf("The fork lacks the ignored files of session %s: %s. Copy what you need from %s.",
			w.ID, strutil.ValidUTF8(strutil.Abbreviate(ignored)), top))
	}
	return notices
}

// PlanFork chooses the folder and branch of a worktree that starts as this one
// was at a checkpoint: on the same commit, with the same work uncommitted, and
// with the same base to land on. It changes nothing but the fork's scratch folder.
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
	req.Dir, req.Base = w.Repo, head
	fork, err := git.Plan(ctx, req)
	if err != nil {
		return git.Worktree{}, err
	}
	fork.StartCommit, fork.StartFiles = fork.BaseCommit, commit
	fork.Distrusted = w.IsDistrusted()
	fork.Base, fork.BaseRef, fork.BaseCommit = w.Base, w.BaseRef, cmp.Or(w.BaseCommit, fork.BaseCommit)
	if !w.Owned && w.Branch != "" && w.Branch != "HEAD" {
		fork.Base, fork.BaseRef = w.Branch, "refs/heads/"+w.Branch
	}
	if !w.Owned {
		return fork, nil
	}
	return fork, gitcmd.Explain(work.PassToFork(ctx, w, commit, fork), "read the history of "+w.Branch)
}
