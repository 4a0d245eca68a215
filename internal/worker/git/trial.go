package git

import (
	"context"
	"path/filepath"
)

// trial is the throwaway checkout in which a candidate is checked. It is never
// unlocked, so it always counts as half made: nothing in it is work.
func (l Landing) trial() Worktree {
	trial := l.Worktree
	trial.ID += "-check"
	trial.Path = filepath.Join(filepath.Dir(l.Path), trial.ID)
	return trial
}

// TrialDir is where CheckOut puts a candidate.
func (l Landing) TrialDir() string { return l.trial().Path }

// CheckOut puts a candidate in TrialDir, on no branch, with the listed ignored files from Repo.
func (l Landing) CheckOut(ctx context.Context, c Candidate, ignored []string) error {
	err := l.trial().discard(ctx)
	if err == nil {
		_, _, err = l.trial().fill(ctx, ignored, "--detach", c.Commit)
	}
	return explain(err, "check out the merge")
}

// discard deletes the folder first, since a check may have done anything to its .git file.
func (w Worktree) discard(ctx context.Context) error {
	if err := deleteTree(w.Path); err != nil {
		return err
	}
	_, err := w.inspectWithoutHalfMade(ctx)
	return err
}
