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

// Diff is Diff for two checkpoints' commits. With no From it is the work
// as it was at To, and with no To it ends at the files as they are now.
func Diff(ctx context.Context, w git.Worktree, query api.DiffQuery) (result api.Diff, err error) {
	if query.From != "" && fsutil.Exists(w.CommonDir) {
		if err := Require(ctx, gitcmd.InRepo(w.CommonDir), query.From); err != nil {
			return result, err
		}
	}
	if query.To == "" {
		err = diff.WithView(ctx, w, func(v *snapshot.View, st snapshot.Status) (err error) {
			err = v.WriteTree(ctx, st)
			if err == nil {
				result, err = diff.OfRange(ctx, w, v.Git, gitcmd.Range{From: query.From, To: v.Tree}, query.Path)
			}
			return err
		})
		return result, err
	}
	runner := gitcmd.InRepo(w.CommonDir) // Checkpoints outlast the folder.
	if top, s, err := w.RequireCheckout(); err == nil {
		runner = gitcmd.InCheckout(top, s.GitDir)
	} else if !fsutil.Exists(w.CommonDir) {
		return result, err
	}
	c := gitcmd.Range{From: query.From}
	err = Require(ctx, runner, query.To)
	if err == nil {
		c.To, err = gitcmd.TreeOf(ctx, runner, query.To)
	}
	if err == nil && c.From != "" {
		result, err = diff.OfRange(ctx, w, runner, c, query.Path)
	} else if err == nil {
		err = gitcmd.WithPrivateObjects(ctx, runner, func(runner gitcmd.Runner) (err error) {
			c.From, err = work.StartAt(ctx, w, runner, query.To)
			if err == nil {
				result, err = diff.OfRange(ctx, w, runner, c, query.Path)
			}
			return err
		})
	}
	return result, gitcmd.Explain(err, "compare the checkpoints")
}
