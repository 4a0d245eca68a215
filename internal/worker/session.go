package worker

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/worker/session"
	"github.com/andon/andon/internal/worker/terminal"
)

type sessionState struct {
	beads        beadState
	timeline     timeline
	reportedRepo atomic.Value
	jobsMu       sync.Mutex
	jobs         map[string]*job
}

func stateOf(s *session.Session) *sessionState { return session.StateOf[sessionState](&s.State) }

type runState struct {
	once  sync.Once
	hub   *terminal.Hub
	heard chan struct{}
}

func runStateOf(r *session.Run) *runState {
	state := session.StateOf[runState](&r.State)
	state.once.Do(func() { state.hub, state.heard = terminal.NewHub(r.Runtime, r.SessionID), make(chan struct{}) })
	return state
}

func inCheckout[T any](s *session.Session, read func(git.Worktree) (T, error)) (T, error) {
	return session.InCheckout(context.Background(), s, func(_ context.Context, c git.Worktree) (T, error) { return read(c) })
}
