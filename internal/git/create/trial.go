package create

import (
	"context"
	"path/filepath"

	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
)

// Trial is a throwaway checkout in which a commit is checked. It is never
// unlocked, so it always counts as half made: nothing in it is work.
type Trial struct{ worktree git.Worktree }

// NewTrial names one of a worktree's trials.
func NewTrial(w git.Worktree, name string) Trial {
	w.Distrusted = w.IsDistrusted()
	w.ID += "-" + name
	w.Path = filepath.Join(filepath.Dir(w.Path), w.ID)
	return Trial{w}
}

// Dir is where CheckOut puts a commit.
func (t Trial) Dir() string { return t.worktree.Path }

// CheckOut puts a commit in Dir, on no branch, with the listed ignored files from the repo.
func (t Trial) CheckOut(ctx context.Context, commit string, ignored []string) error {
	err := t.Discard(ctx)
	if err == nil {
		_, _, err = addWorktree(ctx, t.worktree, ignored, "--detach", commit)
	}
	return gitcmd.Explain(err, "check out the work")
}

// Discard deletes the folder first, since a check may have done anything to its .git file.
func (t Trial) Discard(ctx context.Context) error {
	if err := fsutil.DeleteTree(t.Dir()); err != nil {
		return err
	}
	_, err := t.worktree.DiscardIncomplete(ctx)
	return err
}
