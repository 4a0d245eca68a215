package worker

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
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
	s, err := w.session(sessionID)
	if err != nil {
		return false, err
	}
	request, err := json.Marshal([]any{sessionID, input})
	if err != nil {
		return false, err
	}
	repeat, err = w.inputs.once(nonce, sha256.Sum256(request), func() error { return s.typeIn(ctx, input) })
	if _, r := s.current(); r != nil && r.hub.IsWatched() {
		time.Sleep(echoHeadStart)
	}
	return repeat, err
}

// echoHeadStart holds back our answer, and so the audit's commit, which on a
// machine with few cores would slow the echo by a fifth.
const echoHeadStart = time.Millisecond

// inputNonceLife is how long an input can be retried safely.
const inputNonceLife = 5 * time.Minute

// inputNonces stay in memory alone: on disk, the hash of one key would give the key away.
type inputNonces struct {
	mu    sync.Mutex
	byKey map[string]*usedNonce
}

type usedNonce struct {
	request [sha256.Size]byte
	answer  func() error
}

func (n *inputNonces) once(key string, request [sha256.Size]byte, act func() error) (repeat bool, err error) {
	n.mu.Lock()
	used, repeat := n.byKey[key]
	if !repeat {
		if n.byKey == nil {
			n.byKey = map[string]*usedNonce{}
		}
		used = &usedNonce{request, sync.OnceValue(act)}
		n.byKey[key] = used
		time.AfterFunc(inputNonceLife, func() { n.forget(key) })
	}
	n.mu.Unlock()
	if used.request != request {
		return true, api.ErrNonceReused
	}
	return repeat, used.answer()
}

func (n *inputNonces) forget(key string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.byKey, key)
}
