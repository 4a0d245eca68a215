// Package relay passes a client's live calls, such as terminal input, to the worker
// that has the session. A live call is a request that someone is waiting for, so it is
// not queued as a task. This package runs in the core. workerrpc.Live declares the calls.
//
// Start with Relay.WorkerOf, which is all that most calls need. The other files hold the calls
// that do more than pass a request on: they audit it, or follow a session across restarts.
package relay

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
	"github.com/andon/andon/internal/lib/keylock"
	"github.com/andon/andon/internal/workerrpc"
)

// launchTimeout is how long a call waits for its session to start, so that a script can create a session and use it at once.
const launchTimeout = 10 * time.Second

// Workers is the record of which workers are connected.
type Workers interface {
	// Live returns the live calls that a worker offers, or an error if it is not connected.
	Live(workerID string) (*workerrpc.Live, error)
}

// Relay passes live calls on to workers.
type Relay struct {
	store       *store.Store
	workers     Workers
	assignments sync.Map              // session id -> assignment
	inputLocks  keylock.Locks[string] // by idempotency key; held until the input is audited
}

// New returns a relay to the given workers.
func New(s *store.Store, workers Workers) *Relay { return &Relay{store: s, workers: workers} }

// assignment caches which worker has a session, so that a keystroke does not have to read the store.
type assignment struct {
	tenant   string
	workerID string
	outdated <-chan struct{} // closed when the session next changes
}

// WorkerOf returns the live calls of the worker that has a session's terminal and files.
// If the session has not started yet, it waits up to launchTimeout for that.
func (r *Relay) WorkerOf(ctx context.Context, sessionID string) (*workerrpc.Live, error) {
	if workerID, ok := r.cachedWorkerID(ctx, sessionID); ok {
		return r.workers.Live(workerID)
	}
	// Subscribe before reading the session, so that a change right after the read is not missed.
	outdated := r.store.Changed(store.SessionTopic(sessionID))
	ctx, cancel := context.WithTimeout(ctx, launchTimeout)
	defer cancel()
	s, err := store.Await(ctx, r.store, store.SessionTopic(sessionID), func(v store.View) (session.Session, bool, error) {
		s, err := v.Sessions().Get(sessionID)
		return s, isPastLaunch(s), err
	})
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, api.Conflict(api.CodeNotStarted, "the session has not started yet").WithHint("try again once it has")
	case err != nil:
		return nil, err
	case !s.EverLaunched && s.Status == api.Ended:
		return nil, api.Conflict(api.CodeNotStarted, "the session ended before it started")
	}
	r.assignments.Store(sessionID, assignment{tenant: s.Tenant, workerID: s.Worker, outdated: outdated})
	return r.workers.Live(s.Worker)
}

// cachedWorkerID returns the id of a session's worker, if the cache has a current entry that the
// caller's tenant may see.
func (r *Relay) cachedWorkerID(ctx context.Context, sessionID string) (string, bool) {
	entry, _ := r.assignments.Load(sessionID)
	cached, ok := entry.(assignment)
	if !ok {
		return "", false
	}
	// The core's own work has no tenant, and may see every session.
	if tenant := store.TenantOf(ctx); tenant != "" && tenant != cached.tenant {
		return "", false
	}
	select {
	case <-cached.outdated:
		r.assignments.Delete(sessionID)
		return "", false
	default:
		return cached.workerID, true
	}
}

// isPastLaunch reports whether a call should stop waiting for a session to start: the session has
// launched, has ended or is unreachable.
func isPastLaunch(s session.Session) bool {
	return s.Launched || s.Status == api.Ended || s.Status == api.Unreachable
}
