package create

import (
	"context"
	"path/filepath"

	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
)

// Trial is a temporary checkout in which the repository's check command tests a commit before it lands. Unlike a
// session's worktree, it never gets the stamp file that says a checkout is complete, so its files never count as work.
type Trial struct{ worktree git.Worktree }

// NewTrial returns a trial with the given name, which belongs to the worktree. It creates nothing.
func NewTrial(w git.Worktree, name string) Trial {
	// A worktree is distrusted once it has files from a sandbox (see git.Worktree.Distrust), and its trial must be too.
	// IsDistrusted also reads a file in the worktree's git folder, so save the answer before Path changes.
	w.Distrusted = w.IsDistrusted()
	w.ID += "-" + name
	w.Path = filepath.Join(filepath.Dir(w.Path), w.ID)
	return Trial{w}
}

// Dir returns the folder of the trial.
func (t Trial) Dir() string { return t.worktree.Path }

// CheckOut checks out a commit in Dir with a detached HEAD, and copies the listed ignored files from the user's
// checkout.
func (t Trial) CheckOut(ctx context.Context, commit string, ignored []string) error {
	err := t.Discard(ctx)
	if err == nil {
		_, _, err = addWorktree(ctx, t.worktree, ignored, "--detach", commit)
	}
	return gitcmd.Explain(err, "check out the work")
}

// Discard deletes the trial. It deletes the folder before the registration, because the check may have changed the
// folder's .git file.
func (t Trial) Discard(ctx context.Context) error {
	if err := fsutil.DeleteTree(t.Dir()); err != nil {
		return err
	}
	_, err := t.worktree.DiscardIncomplete(ctx)
	return err
}
