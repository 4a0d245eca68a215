package worker

import (
	"context"
	"fmt"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/create"
	"github.com/andon/andon/internal/lib/retry"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/session"
)

// historyPatience allows for a sandbox, whose agent's history comes out a little after each turn.
const historyPatience = 30 * time.Second

// planFork takes all that a fork needs of its origin, which may be removed once the fork has started.
func (l *launch) planFork(ctx context.Context, request git.Request, settings config.Config) (git.Worktree, error) {
	fork := l.task.Start.Fork
	origin, err := l.sessions.Open(fork.SessionID)
	if err != nil {
		return git.Worktree{}, err
	}
	rec, _ := origin.Current()
	if rec.Checkout == nil {
		l.sessions.Forget(origin.ID)
		return git.Worktree{}, api.Conflict(api.CodeOriginRemoved, "session %s, which this is a fork of, has been removed", origin.ID)
	}
	spec, _ := l.Agents.Resolve(l.task.Start.SessionCreated, settings) // describeRun reports an unknown agent.
	if fork.Mark != "" && spec.History != nil {
		if err := l.inheritHistory(ctx, spec.History, origin, fork.Mark); err != nil {
			return git.Worktree{}, fmt.Errorf("copy the conversation of session %s: %w", origin.ID, err)
		}
	}
	return create.PlanFork(ctx, *rec.Checkout, fork.Commit, request)
}

func (l *launch) inheritHistory(ctx context.Context, history agent.History, origin *session.Session, mark string) error {
	for giveUp := time.Now().Add(historyPatience); ; {
		err := history.Copy(origin.AgentHome(), l.session.AgentHome(), mark)
		_, r := origin.Current()
		if err == nil || r == nil || !runtime.WorksOnCopy(r.Runtime) || time.Now().After(giveUp) || !retry.Sleep(ctx, retryEvery) {
			return err
		}
	}
}
