package start

import (
	"context"
	"fmt"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/create"
	"github.com/andon/andon/internal/lib/retry"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/session"
)

// historyTimeout is how long a fork waits for the history of an origin in a sandbox, which is copied out shortly after each turn.
const historyTimeout = 30 * time.Second

var historyRetry = retry.Policy{First: 125 * time.Millisecond, Max: 500 * time.Millisecond}

// planFork plans a fork's worktree, and copies its origin's conversation.
// It takes everything that the fork needs now, because the origin may be removed once the fork has started.
func (l *launch) planFork(ctx context.Context, request git.Request) (git.Worktree, error) {
	fork := l.task.Start.Fork
	origin, err := l.Sessions.Open(fork.SessionID)
	if err != nil {
		return git.Worktree{}, err
	}
	from := origin.Record().Checkout
	if from == nil {
		l.Sessions.Forget(origin.ID)
		return git.Worktree{}, api.Conflict(api.CodeOriginRemoved, "session %s, which this is a fork of, has been removed", origin.ID)
	}
	program, _ := l.Machine.Agents.Resolve(l.task.Start.SessionCreated, l.settings) // buildSpec reports an unknown agent.
	if fork.Mark != "" && program.History != nil {
		if err := l.copyHistory(ctx, program.History, origin, fork.Mark); err != nil {
			return git.Worktree{}, fmt.Errorf("copy the conversation of session %s: %w", origin.ID, err)
		}
	}
	checkout, err := create.PlanFork(ctx, *from, fork.Commit, request)
	// The fork works in the same subfolder as its origin, and uses the same entry in the config.
	checkout.Subdir = from.Subdir
	checkout.FormerRepo = from.FormerRepo
	checkout.FormerMainRepo = from.FormerMainRepo
	return checkout, err
}

func (l *launch) copyHistory(ctx context.Context, history agent.History, origin *session.Session, historyMark string) error {
	deadline := time.Now().Add(historyTimeout)
	mayStillArrive := func(error) bool {
		run := origin.Run()
		return run != nil && runtime.WorksOnCopy(run.Runtime) && time.Now().Before(deadline)
	}
	return historyRetry.Do(ctx, mayStillArrive, func() error {
		return history.Copy(origin.AgentHome(), l.session.AgentHome(), historyMark)
	})
}

// forkNotices returns notices about what the origin's worktree has and a fork's new worktree lacks. It returns nil
// for a session that is not a fork.
func (l *launch) forkNotices(ctx context.Context, checkout git.Worktree) []string {
	fork := l.task.Start.Fork
	if fork == nil {
		return nil
	}
	origin, err := l.Sessions.Open(fork.SessionID)
	if err != nil {
		return nil
	}
	// This fails only if the origin has been removed by now.
	notices, _ := session.InCheckout(ctx, origin, func(ctx context.Context, from git.Worktree) ([]string, error) {
		return create.ForkNotices(ctx, from, checkout, fork.LeftOut), nil
	})
	return notices
}
