package worker

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/andon/andon/api"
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
		if err := r.runtime.Announce(ctx, s.id, input); err != nil {
			return unlessGone(err)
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

// Input types into a session once for each nonce.
func (w *Worker) Input(ctx context.Context, sessionID, nonce string, input api.Input) (repeat bool, err error) {
	s, err := w.attachedSession(sessionID)
	if err != nil {
		return false, err
	}
	return w.inputs.once(nonce, sessionID, input, func() error { return s.typeIn(ctx, input) })
}

// inputNonceLife is how long an input can be retried safely.
const inputNonceLife = 5 * time.Minute

// inputNonces stay in memory alone: on disk, the hash of one key would give the key away.
type inputNonces struct {
	mu    sync.Mutex
	byKey map[string]*usedNonce
}

type usedNonce struct {
	done    chan struct{}
	request [sha256.Size]byte
	answer  error
}

func (n *inputNonces) once(key, sessionID string, input api.Input, act func() error) (repeat bool, err error) {
	n.mu.Lock()
	used, repeat := n.byKey[key]
	if !repeat {
		if n.byKey == nil {
			n.byKey = map[string]*usedNonce{}
		}
		used = &usedNonce{done: make(chan struct{})}
		n.byKey[key] = used
	}
	n.mu.Unlock()

	fingerprint := func() [sha256.Size]byte {
		return sha256.Sum256(fmt.Appendf(nil, "%s %s %s", sessionID, input.Mode, input.Keys))
	}
	if !repeat {
		// The key goes first, and the bookkeeping after.
		used.answer = act()
		used.request = fingerprint()
		close(used.done)
		time.AfterFunc(inputNonceLife, func() { n.forget(key) })
	} else if <-used.done; used.request != fingerprint() {
		return true, api.ErrNonceReused
	}
	return repeat, used.answer
}

func (n *inputNonces) forget(key string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.byKey, key)
}
