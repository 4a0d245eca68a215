package worker

import (
	"context"
	"time"

	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/create"
	"github.com/andon/andon/internal/worker/report"
	"github.com/andon/andon/internal/worker/session"
)

// forkNotices says what a new worktree lacks of the session that it is a fork of.
func (l *launch) forkNotices(ctx context.Context, checkout git.Worktree) []string {
	fork := l.task.Start.Fork
	if fork == nil {
		return nil
	}
	origin, err := l.sessions.Open(fork.SessionID)
	if err != nil {
		return nil
	}
	notices, _ := inCheckout(origin, func(from git.Worktree) ([]string, error) { // It may have been removed by now.
		return create.ForkNotices(ctx, from, checkout, fork.LeftOut), nil
	})
	return notices
}

// noteSetupFiles records which changes the repo's setup made, since they are not the session's work.
// ended is in Unix nanoseconds, and zero if no setup has ended. It reports whether the diff has changed.
func noteSetupFiles(ctx context.Context, s *session.Session, ended int64) bool {
	if ended == 0 {
		return false
	}
	changed, err := inCheckout(s, func(c git.Worktree) (bool, error) { return create.EndSetup(ctx, c, time.Unix(0, ended)) })
	report.LogFailure(ctx, "record the files that the setup made", err, "session", s.ID)
	return changed
}
