package git

import (
	"context"
	"path/filepath"
)

// Trial is a throwaway checkout in which a commit is checked. It is never
// unlocked, so it always counts as half made: nothing in it is work.
type Trial struct{ worktree Worktree }

// Trial names one of a worktree's trials.
func (w Worktree) Trial(name string) Trial {
	w.Distrusted = w.isDistrusted()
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
		_, _, err = t.worktree.fill(ctx, ignored, "--detach", commit)
	}
	return explain(err, "check out the work")
}

// Discard deletes the folder first, since a check may have done anything to its .git file.
func (t Trial) Discard(ctx context.Context) error {
	if err := deleteTree(t.Dir()); err != nil {
		return err
	}
	_, err := t.worktree.inspectWithoutHalfMade(ctx)
	return err
}

func (l Landing) trial() Trial { return l.Trial("check") }

// TrialDir is where CheckOut puts a candidate.
func (l Landing) TrialDir() string { return l.trial().Dir() }

// CheckOut puts a candidate in TrialDir.
func (l Landing) CheckOut(ctx context.Context, c Candidate, ignored []string) error {
	return l.trial().CheckOut(ctx, c.Commit, ignored)
}
