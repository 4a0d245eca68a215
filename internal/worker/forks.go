package worker

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/agent/pi"
	"github.com/andon/andon/internal/worker/git"
)

func (s *session) agentHome() string { return filepath.Join(s.dir, "agent") }

// planFork takes all that a fork needs of its origin, which may be removed once the fork has started.
func (l *launch) planFork(ctx context.Context, request git.Request) (git.Worktree, error) {
	fork := l.task.Start.Fork
	origin, err := l.Worker.session(fork.SessionID)
	if err != nil {
		return git.Worktree{}, err
	}
	rec, _ := origin.current()
	if rec.Checkout == nil {
		l.forget(origin.id)
		return git.Worktree{}, api.Conflict("origin_removed", "session %s, which this is a fork of, has been removed", origin.id)
	}
	if fork.Mark != "" {
		l.freshen(ctx, origin)
		if err := pi.HandDown(origin.agentHome(), l.session.agentHome()); err != nil {
			return git.Worktree{}, fmt.Errorf("copy the conversation of session %s: %w", origin.id, err)
		}
	}
	return rec.Checkout.PlanFork(ctx, fork.Commit, request)
}
