package land

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/config"
	gitland "github.com/andon/andon/internal/git/land"
	"github.com/andon/andon/internal/lib/keylock"
	"github.com/andon/andon/internal/worker/check"
	"github.com/andon/andon/internal/worker/feature"
	"github.com/andon/andon/internal/worker/session"
)

// landing is one attempt at a land task.
type landing struct {
	feature.Deps
	session *session.Session
	task    api.Task
	git     gitland.Landing
	record  record
}

func (l *landing) save() error { return l.session.SaveJSON(recordFile, l.record) }

// Round implements check.Rounds.
func (l *landing) Round() int { return l.record.Round }

// NextRound implements check.Rounds.
func (l *landing) NextRound() error {
	l.record.Round++
	l.record.Candidate = nil
	return l.save()
}

func (l *landing) succeed(commit string) {
	l.record.Succeeded = &api.LandSucceeded{ID: l.record.ID, Into: l.task.Land.Into, Commit: commit}
}

// fail sets a failure as the outcome, unless the work has landed in spite of the error. That happens if git is killed
// just after it has moved the base.
func (l *landing) fail(ctx context.Context, err error) {
	if commit, _ := l.git.Landed(ctx); commit != "" {
		l.succeed(commit)
		return
	}
	l.record.Failed = new(failureEvent(l.record.ID, err))
}

// run lands the work or opens its pull request. If it returns nil, it has set the outcome.
func (l *landing) run(ctx context.Context, repoLocks *keylock.Locks[string]) error {
	snapshot, err := l.git.Taken(ctx)
	if err != nil {
		return err
	}
	if snapshot == "" {
		// If the take task failed, the core already has the reason for that, and ignores this error.
		return api.Failure(codeWorkGone, "the work that was taken is gone from the repository")
	}
	unlock, err := repoLocks.Lock(ctx, l.git.CommonDir)
	if err != nil {
		return err
	}
	defer unlock()
	if l.task.Land.PullRequest {
		return l.openPullRequest(ctx, snapshot)
	}

	var commit string
	gaveUp, err := check.Repeat(l, func() (err error) {
		commit, err = l.runRound(ctx, snapshot)
		return err
	}, gitland.ErrBaseMoved)
	if gaveUp {
		return api.Conflict(api.CodeBaseMoving, "gave up after %d tries: %v", check.MaxRounds, cmp.Or(err, gitland.ErrBaseMoved)).
			WithHint("land again")
	}
	if err != nil {
		return err
	}
	l.succeed(commit)
	return nil
}

// runRound merges the work onto the base as it is now, checks the result, and moves the base to it.
func (l *landing) runRound(ctx context.Context, snapshot string) (commit string, _ error) {
	if err := l.git.Fetch(ctx); err != nil {
		return "", err
	}
	// A previous worker process may have moved the base, or have begun a push that has only now arrived.
	if commit, err := l.git.Landed(ctx); err != nil || commit != "" {
		return commit, err
	}
	settings, err := l.Machine.Config()
	if err != nil {
		return "", err
	}
	repoConfig := session.RepoSettings(settings, l.git.Worktree)
	if l.task.Land.Unreviewed && strings.TrimSpace(repoConfig.Check) == "" {
		return "", api.Invalid(api.CodeNoCheck, "landing without review needs a check, and %s has none", l.git.RepoName()).
			WithHint("set check for the repository in the config, or review the work")
	}
	candidate, err := l.prepareCandidate(ctx, snapshot, repoConfig)
	if err != nil {
		return "", err
	}
	// The core refuses this only if the worker has been replaced, and then this process is about to stop.
	_ = l.Reporter.Progress(ctx, l.task, api.LandStarted{ID: l.record.ID})
	if l.record.Candidate != nil {
		if err := l.runCheck(ctx, settings, repoConfig); err != nil {
			return "", err
		}
	}
	if l.git.URL() != "" {
		return candidate.Commit, l.git.Publish(ctx, candidate)
	}
	return candidate.Commit, l.git.Move(ctx, candidate)
}

// prepareCandidate returns this round's merge. If the repo has a setup or a check, it also checks out the merge and records it.
func (l *landing) prepareCandidate(ctx context.Context, snapshot string, repoConfig config.Repo) (gitland.Candidate, error) {
	if l.record.Candidate != nil {
		return *l.record.Candidate, nil
	}
	candidate, err := l.git.Merge(ctx, snapshot)
	if err != nil {
		return candidate, err
	}
	if repoConfig.Setup == "" && repoConfig.Check == "" {
		return candidate, nil
	}
	if err := errors.Join(os.RemoveAll(l.checkLog()), l.git.CheckOut(ctx, candidate, repoConfig.Copy)); err != nil {
		return candidate, err
	}
	l.record.Candidate = &candidate
	return candidate, l.save()
}

func (l *landing) checkLog() string { return filepath.Join(l.session.Dir, "check.log") }

// runCheck returns a refusal if the check fails.
func (l *landing) runCheck(ctx context.Context, settings config.Config, repoConfig config.Repo) error {
	result, err := check.Run(ctx, l.Machine, l.session, check.Check{
		ID:       l.record.ID,
		Round:    l.record.Round,
		Dir:      l.git.TrialDir(),
		LogFile:  l.checkLog(),
		Task:     l.task,
		Created:  l.task.Land.Session,
		Settings: settings,
		Repo:     repoConfig,
	})
	if err == nil && !result.Passed {
		return &gitland.Refusal{Reason: api.LandCheck, Cause: result.Output}
	}
	return err
}
