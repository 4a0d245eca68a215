package create

import (
	"context"
	"time"

	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/diff"
	"github.com/andon/andon/internal/git/internal/exclude"
	"github.com/andon/andon/internal/git/internal/layout"
	"github.com/andon/andon/internal/git/internal/snapshot"
)

// BeginSetup must be called before the repository's setup command runs in the worktree.
func BeginSetup(ctx context.Context, w git.Worktree) error {
	return diff.WithView(ctx, w, func(v *snapshot.View, st snapshot.Status) error { return snapshot.RecordBeforeSetup(v.GitDir, st) })
}

// EndSetup records what changed between BeginSetup and the time when the setup ended, and reports whether anything
// changed. It leaves out the files that the session has changed after that time. It does nothing if the changes are
// already recorded.
func EndSetup(ctx context.Context, w git.Worktree, ended time.Time) (found bool, _ error) {
	if gitDir := layout.GitDirOf(w.Path); gitDir == "" || !snapshot.IsSetupPending(gitDir) {
		return false, nil
	}
	err := diff.WithView(ctx, w, func(v *snapshot.View, st snapshot.Status) (err error) {
		found, err = snapshot.RecordSetup(ctx, v, st, ended)
		if err != nil {
			return err
		}
		if found {
			if err := exclude.Apply(ctx, w, v.GitDir); err != nil {
				return err
			}
		}
		return snapshot.FinishSetup(v.GitDir)
	})
	return found, err
}
