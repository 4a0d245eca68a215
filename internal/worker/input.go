package worker

import (
	"context"
	"errors"
	"path/filepath"
	"sync"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/inputlog"
	"github.com/andon/andon/internal/worker/runtime"
)

var errEnded = api.Conflict(api.CodeSessionEnded, "the session has ended").WithHint("resume it first")

func (s *session) typeIn(ctx context.Context, input api.Input) error {
	s.typing.Lock()
	defer s.typing.Unlock()
	rec, r := s.current()
	if r == nil {
		return errEnded
	}
	r.typedIn = true
	if rec.Courier {
		if err := r.runtime.NotifyInput(ctx, s.id, input); err != nil {
			return inputlog.NotTyped{Cause: unlessGone(err)}
		}
	}
	return unlessGone(r.runtime.SendInput(ctx, s.id, input))
}

func unlessGone(err error) error {
	if errors.Is(err, runtime.ErrGone) {
		return errEnded
	}
	return err
}

// Input types into a session at most once for each nonce.
func (w *Worker) Input(ctx context.Context, sessionID, nonce string, input api.Input) (repeat bool, err error) {
	s, err := w.attachedSession(sessionID)
	if err != nil {
		return false, err
	}
	return w.inputs.open(w.Host.DataDir).Once(nonce, sessionID, input, func() error { return s.typeIn(ctx, input) })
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
