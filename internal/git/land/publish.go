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

// Fetch updates the repository from its remote if it is a clone that Andon made. For any other repository it does
// nothing.
func (l Landing) Fetch(ctx context.Context) error {
	if url := l.URL(); url != "" {
		return clone.Fetch(ctx, l.CommonDir, url)
	}
	return nil
}

// Publish replaces Move in a clone that Andon made. It moves the remote's branch, if that branch is still at the
// commit that the candidate was made on.
//
// The record of the landing, a work.Mark, is written first, but counts only once the remote-tracking branch has the
// commit. So after a kill or a lost reply, Fetch and Landed show what happened.
func (l Landing) Publish(ctx context.Context, c Candidate) error {
	return gitcmd.Explain(l.publish(ctx, c), "push "+l.Request.Into+" to "+l.URL())
}

func (l Landing) publish(ctx context.Context, c Candidate) error {
	runner := l.repo()
	if err := l.writeLandingMarkOnce(ctx, runner, c); err != nil {
		return err
	}
	pushCtx, cancel := context.WithTimeout(ctx, clone.RemoteTimeout)
	defer cancel()
	if err := l.pushLargeFiles(pushCtx, "origin", c.Commit); err != nil {
		return err
	}
	branch := "refs/heads/" + l.Request.Into
	// The candidate is a descendant of c.Old, so --force-with-lease overwrites nothing. That option only makes the
	// push fail if the branch was moved back.
	pushErr := runner.WithConfig(clone.RemoteConfig...).Run(pushCtx, "push", "--quiet", "--no-verify", "--no-follow-tags", "--no-signed",
		"--recurse-submodules=no", "--force-with-lease="+branch+":"+c.Old, "--", l.URL(), c.Commit+":"+branch)
	if pushErr == nil {
		return git.WithRegistryLock(ctx, l.CommonDir, func(runner gitcmd.Runner) error {
			// This fails only if a fetch has already moved the ref.
			_ = runner.WithConfig(gitcmd.DurableConfig...).Run(ctx, "update-ref", l.targetRef(), c.Commit, c.Old)
			return nil
		})
	}
	if err := l.Fetch(ctx); err != nil {
		return api.Conflict(codePushRefused, "can't tell whether %s reached %s: %v", l.Request.Into, l.URL(), pushErr).
			WithHint("land again once the remote answers; work that it has already is not landed twice")
	}
	tip, err := runner.Resolve(ctx, l.targetRef())
	if err != nil || tip == c.Old {
		return errors.Join(pushErr, err)
	}
	if tip != "" {
		if arrived, err := gitcmd.Contains(ctx, runner, c.Commit, tip); err != nil || arrived {
			return err
		}
	}
	return ErrBaseMoved
}

// writeLandingMarkOnce writes the candidate's landing mark, unless an earlier try has written it.
func (l Landing) writeLandingMarkOnce(ctx context.Context, runner gitcmd.Runner, c Candidate) error {
	marks, err := work.ReadMarks(ctx, l.Worktree, runner)
	if err != nil || slices.ContainsFunc(marks, func(mark work.Mark) bool { return mark.ID == l.Request.ID && mark.Commit == c.Commit }) {
		return err
	}
	mark, err := work.NewMark(ctx, l.Worktree, runner, l.landingMarkFor(c))
	if err != nil {
		return err
	}
	return runner.WithStdin([]string{mark}, "\n").Run(ctx, "update-ref", "--stdin")
}
