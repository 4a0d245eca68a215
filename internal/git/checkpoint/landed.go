package checkpoint

import (
	"context"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/work"
)

// KeepEditedLandings adds a kept ref for each landing that the user has since edited, with an amend or while
// resolving a rebase. Such a landing counts as merged, so removing the session deletes the last copy of the lines
// that the edit replaced. For example, the session lands `limit = 10`, and the user amends that to `limit = 20`.
//
// The ref is a checkpoint of the files as they landed, and not the landed commit itself, because the edit may have
// been made to remove a secret.
func KeepEditedLandings(ctx context.Context, w git.Worktree, runner gitcmd.Runner) error {
	edited, err := work.EditedLandings(ctx, w, runner)
	if err != nil {
		return err
	}
	for _, landingMark := range edited {
		if err := keepLanding(ctx, w, runner.WithConfig(gitcmd.DurableConfig...), landingMark); err != nil {
			return err
		}
	}
	return nil
}

func keepLanding(ctx context.Context, w git.Worktree, runner gitcmd.Runner, landingMark work.Mark) (err error) {
	var files api.Saved
	files.Head, err = runner.Resolve(ctx, landingMark.Onto)
	if err != nil {
		return err
	}
	files.Tree, err = gitcmd.TreeOf(ctx, runner, landingMark.Commit)
	if err != nil {
		return err
	}
	files.Commit, err = gitcmd.CommitTree(ctx, runner, files.Tree, "What session "+w.ID+" landed on "+landingMark.Into, files.Head)
	if err != nil {
		return err
	}
	const filtered = false // The files come from a commit, so git's filters have run on them.
	secrets := secretGuard{worktree: w}
	if _, err := secrets.publicCommit(ctx, runner, files, filtered); err != nil {
		return err
	}
	return addKeptRef(ctx, w, runner, files)
}
