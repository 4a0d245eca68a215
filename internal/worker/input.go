package worker

import (
	"context"
	"path/filepath"
	"sync"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/inputlog"
	"github.com/andon/andon/internal/worker/session"
)

func typeIn(s *session.Session, ctx context.Context, input api.Input) error {
	s.Typing.Lock()
	defer s.Typing.Unlock()
	rec, r := s.Current()
	if r == nil {
		return session.ErrEnded
	}
	r.HadInput = true
	if rec.HasTypist {
		if err := r.Runtime.NotifyInput(ctx, s.ID, input); err != nil {
			return inputlog.NotTyped{Cause: session.EndedIfGone(err)}
		}
	}
	return session.EndedIfGone(r.Runtime.SendInput(ctx, s.ID, input))
}

// Input types into a session at most once for each nonce.
func (w *Worker) Input(ctx context.Context, sessionID, nonce string, input api.Input) (repeat bool, err error) {
	s, err := w.attachedSession(sessionID)
	if err != nil {
		return false, err
	}
	return w.inputs.open(w.Host.DataDir).Once(nonce, sessionID, input, func() error { return typeIn(s, ctx, input) })
}

// inputNonces opens the log of inputs at the first one, so that a worker where nobody types does not read it.
type inputNonces struct {
	once sync.Once
	log  *inputlog.Log
}

func (n *inputNonces) open(dataDir string) *inputlog.Log {
	n.once.Do(func() { n.log = inputlog.Open(filepath.Join(dataDir, "inputs")) })
	return n.log
}
