package checkpoint

import (
	"context"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/diff"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/git/internal/snapshot"
	"github.com/andon/andon/internal/git/work"
)

// Diff compares the commits of two checkpoints. With no From, it returns the session's work as it was at To.
// With no To, it compares From with the current files.
func Diff(ctx context.Context, w git.Worktree, query api.DiffQuery) (api.Diff, error) {
	if query.From != "" && fsutil.Exists(w.CommonDir) {
		if err := Require(ctx, gitcmd.InRepo(w.CommonDir), query.From); err != nil {
			return api.Diff{}, err
		}
	}
	if query.To == "" {
		return diffToFiles(ctx, w, query)
	}
	runner := gitcmd.InRepo(w.CommonDir) // Checkpoints can still be compared after the folder is gone.
	if top, state, err := w.RequireCheckout(); err == nil {
		runner = gitcmd.InCheckout(top, state.GitDir)
	} else if !fsutil.Exists(w.CommonDir) {
		return api.Diff{}, err
	}
	result, err := diffToCheckpoint(ctx, w, runner, query)
	return result, gitcmd.Explain(err, "compare the checkpoints")
}

func diffToFiles(ctx context.Context, w git.Worktree, query api.DiffQuery) (result api.Diff, err error) {
	err = diff.WithView(ctx, w, func(v *snapshot.View, st snapshot.Status) (err error) {
		if err := v.WriteTree(ctx, st); err != nil {
			return err
		}
		result, err = diff.OfRange(ctx, w, v.Git, gitcmd.Range{From: query.From, To: v.Tree}, query.Path)
		return err
	})
	return result, err
}

func diffToCheckpoint(ctx context.Context, w git.Worktree, runner gitcmd.Runner, query api.DiffQuery) (result api.Diff, _ error) {
	if err := Require(ctx, runner, query.To); err != nil {
		return result, err
	}
	tree, err := gitcmd.TreeOf(ctx, runner, query.To)
	if err != nil {
		return result, err
	}
	if query.From != "" {
		return diff.OfRange(ctx, w, runner, gitcmd.Range{From: query.From, To: tree}, query.Path)
	}
	err = gitcmd.WithPrivateObjects(ctx, runner, func(runner gitcmd.Runner) error {
		start, err := work.StartAt(ctx, w, runner, query.To)
		if err != nil {
			return err
		}
		result, err = diff.OfRange(ctx, w, runner, gitcmd.Range{From: start, To: tree}, query.Path)
		return err
	})
	return result, err
}
