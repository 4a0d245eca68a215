package land

import (
	"context"
	"errors"
	"slices"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/clone"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/work"
)

// Fetch brings a clone up to date. Any other repository is its own truth.
func (l Landing) Fetch(ctx context.Context) error {
	if url := l.URL(); url != "" {
		return clone.Fetch(ctx, l.CommonDir, url)
	}
	return nil
}

// Publish is Move for a clone: it moves the remote's branch, if that is still
// where the candidate was made.
//
// The mark is written first. It counts only once a fetch shows the branch to have
// the commit, so after a kill or a lost answer, Fetch and Landed tell what happened.
func (l Landing) Publish(ctx context.Context, c Candidate) error {
	return gitcmd.Explain(l.publish(ctx, c), "push "+l.Request.Into+" to "+l.URL())
}

func (l Landing) publish(ctx context.Context, c Candidate) error {
	runner := l.repo()
	if err := l.markOnce(ctx, runner, c); err != nil {
		return err
	}
	pushing, cancel := context.WithTimeout(ctx, clone.RemoteTimeout)
	defer cancel()
	if err := l.pushLargeFiles(pushing, "origin", c.Commit); err != nil {
		return err
	}
	branch := "refs/heads/" + l.Request.Into
	// The candidate follows c.Old, so the lease forces nothing. It also refuses a branch that was rewound.
	refusal := runner.WithConfig(clone.RemoteConfig...).Run(pushing, "push", "--quiet", "--no-verify", "--no-follow-tags", "--no-signed",
		"--recurse-submodules=no", "--force-with-lease="+branch+":"+c.Old, "--", l.URL(), c.Commit+":"+branch)
	if refusal == nil {
		return git.WithRegistryLock(ctx, l.CommonDir, func(runner gitcmd.Runner) error {
			_ = runner.WithConfig(gitcmd.DurableConfig...).Run(ctx, "update-ref", l.intoRef(), c.Commit, c.Old) // If this fails, a fetch was quicker.
			return nil
		})
	}
	if err := l.Fetch(ctx); err != nil {
		return api.Conflict(codePushRefused, "can't tell whether %s reached %s: %v", l.Request.Into, l.URL(), refusal).
			WithHint("land again once the remote answers; work that it has already is not landed twice")
	}
	tip, err := runner.Resolve(ctx, l.intoRef())
	if err != nil || tip == c.Old {
		return errors.Join(refusal, err)
	}
	if tip != "" {
		if arrived, err := gitcmd.Contains(ctx, runner, c.Commit, tip); err != nil || arrived {
			return err
		}
	}
	return ErrBaseMoved
}

func (l Landing) markOnce(ctx context.Context, runner gitcmd.Runner, c Candidate) error {
	marks, err := work.ReadMarks(ctx, l.Worktree, runner)
	if err != nil || slices.ContainsFunc(marks, func(mark work.Mark) bool { return mark.ID == l.Request.ID && mark.Commit == c.Commit }) {
		return err
	}
	mark, err := work.NewMark(ctx, l.Worktree, runner, l.markFor(c))
	if err != nil {
		return err
	}
	return runner.WithStdin([]string{mark}, "\n").Run(ctx, "update-ref", "--stdin")
}
