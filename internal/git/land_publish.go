package git

import (
	"context"
	"errors"
	"slices"

	"github.com/andon/andon/api"
)

// Fetch brings a clone up to date. Any other repository is its own truth.
func (l Landing) Fetch(ctx context.Context) error {
	if url := l.URL(); url != "" {
		return fetch(ctx, l.CommonDir, url)
	}
	return nil
}

// Publish is Move for a clone: it moves the remote's branch, if that is still
// where the candidate was made.
//
// The mark is written first. It counts only once a fetch shows the branch to have
// the commit, so after a kill or a lost answer, Fetch and Landed tell what happened.
func (l Landing) Publish(ctx context.Context, c Candidate) error {
	return explain(l.publish(ctx, c), "push "+l.Request.Into+" to "+l.URL())
}

func (l Landing) publish(ctx context.Context, c Candidate) error {
	git := l.repo()
	if err := l.markOnce(ctx, git, c); err != nil {
		return err
	}
	pushing, cancel := context.WithTimeout(ctx, remoteTimeLimit)
	defer cancel()
	if err := l.pushLargeFiles(pushing, "origin", c.Commit); err != nil {
		return err
	}
	branch := "refs/heads/" + l.Request.Into
	// The candidate follows c.Old, so the lease forces nothing. It also refuses a branch that was rewound.
	refusal := git.withConfig(remoteConfig...).run(pushing, "push", "--quiet", "--no-verify", "--no-follow-tags", "--no-signed",
		"--recurse-submodules=no", "--force-with-lease="+branch+":"+c.Old, "--", l.URL(), c.Commit+":"+branch)
	if refusal == nil {
		return changeRegistry(ctx, l.CommonDir, func(git runner) error {
			_ = git.withConfig(durable...).run(ctx, "update-ref", l.intoRef(), c.Commit, c.Old) // If this fails, a fetch was quicker.
			return nil
		})
	}
	if err := l.Fetch(ctx); err != nil {
		return api.Conflict(codePushRefused, "can't tell whether %s reached %s: %v", l.Request.Into, l.URL(), refusal).
			WithHint("land again once the remote answers; work that it has already is not landed twice")
	}
	tip, err := git.resolve(ctx, l.intoRef())
	if err != nil || tip == c.Old {
		return errors.Join(refusal, err)
	}
	if tip != "" {
		if arrived, err := contains(ctx, git, c.Commit, tip); err != nil || arrived {
			return err
		}
	}
	return ErrBaseMoved
}

func (l Landing) markOnce(ctx context.Context, git runner, c Candidate) error {
	marks, err := l.marks(ctx, git)
	if err != nil || slices.ContainsFunc(marks, func(mark landed) bool { return mark.id == l.Request.ID && mark.commit == c.Commit }) {
		return err
	}
	mark, err := l.mark(ctx, git, l.landedAs(c))
	if err != nil {
		return err
	}
	return git.withStdin([]string{mark}, "\n").run(ctx, "update-ref", "--stdin")
}
