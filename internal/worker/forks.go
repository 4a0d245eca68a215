package worker

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/create"
	"github.com/andon/andon/internal/worker/runtime"
)

// historyPatience allows for a sandbox, whose agent's history comes out a little after each turn.
const historyPatience = 30 * time.Second

func (s *session) agentHome() string { return filepath.Join(s.dir, "agent") }

// planFork takes all that a fork needs of its origin, which may be removed once the fork has started.
func (l *launch) planFork(ctx context.Context, request git.Request, settings config.Config) (git.Worktree, error) {
	fork := l.task.Start.Fork
	origin, err := l.Worker.session(fork.SessionID)
	if err != nil {
		return git.Worktree{}, err
	}
	rec, _ := origin.current()
	if rec.Checkout == nil {
		l.forget(origin.id)
		return git.Worktree{}, api.Conflict(api.CodeOriginRemoved, "session %s, which this is a fork of, has been removed", origin.id)
	}
	spec, _ := l.Agents.Resolve(l.task.Start.SessionCreated, settings) // describeRun reports an unknown agent.
	if fork.Mark != "" && spec.History != nil {
		if err := l.inheritHistory(ctx, spec.History, origin, fork.Mark); err != nil {
			return git.Worktree{}, fmt.Errorf("copy the conversation of session %s: %w", origin.id, err)
		}
	}
	return create.PlanFork(ctx, *rec.Checkout, fork.Commit, request)
}

func (l *launch) inheritHistory(ctx context.Context, history agent.History, origin *session, mark string) error {
	for giveUp := time.Now().Add(historyPatience); ; {
		err := history.Copy(origin.agentHome(), l.session.agentHome(), mark)
		_, r := origin.current()
		if err == nil || r == nil || !runtime.WorksOnCopy(r.runtime) || time.Now().After(giveUp) || !pause(ctx, retryEvery) {
			return err
		}
	}
}
