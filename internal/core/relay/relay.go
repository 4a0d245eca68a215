// Package relay joins clients to the live side of the worker that has their session.
package relay

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
	"github.com/andon/andon/internal/workerrpc"
)

// launchPatience lets a script create a session and use it at once.
const launchPatience = 10 * time.Second

// Workers is the record of which workers are connected.
type Workers interface {
	// Live returns the live calls that a worker offers, or an error if it is not connected.
	Live(workerID string) (*workerrpc.Live, error)
}

// Relay passes live calls on to workers.
type Relay struct {
	store   *store.Store
	workers Workers
	routes  sync.Map // session id -> route
	typing  sync.Map // nonce -> a channel that closes once its input is audited
}

// New returns a relay to the given workers.
func New(s *store.Store, workers Workers) *Relay { return &Relay{store: s, workers: workers} }

func (r *Relay) link(workerID string) (*workerrpc.Live, error) { return r.workers.Live(workerID) }

// await reads a session once it meets a condition.
func (r *Relay) await(ctx context.Context, id string, condition func(session.Session) bool) (session.Session, error) {
	return store.Await(ctx, r.store, store.SessionTopic(id), func(v store.View) (session.Session, bool, error) {
		s, err := v.Session(id)
		return s, condition(s), err
	})
}

// run is the part of a session that a stream needs. Each viewer keeps one, and a whole session can be megabytes.
type run struct {
	number      int
	worker      string
	status      api.Status
	hasLaunched bool
	size        api.Size
	exitCode    *int
}

// awaitRun is await for a stream.
func (r *Relay) awaitRun(ctx context.Context, id string, condition func(session.Session) bool) (run, error) {
	return store.Await(ctx, r.store, store.SessionTopic(id), func(v store.View) (run, bool, error) {
		s, err := v.Session(id)
		return run{s.Run, s.Worker, s.Status, s.HasLaunched, s.Spec.Size, s.ExitCode}, condition(s), err
	})
}

func pastLaunch(s session.Session) bool {
	return s.Launched || s.Status == api.Ended || s.Status == api.Unreachable
}

// route remembers a session's worker, to keep the store off the path of a key.
type route struct {
	tenant, worker string
	outdated       <-chan struct{}
}

// WorkerOf finds the worker that has a session's terminal and files.
func (r *Relay) WorkerOf(ctx context.Context, id string) (*workerrpc.Live, error) {
	remembered, _ := r.routes.Load(id)
	if known, ok := remembered.(route); ok && known.tenant == cmp.Or(store.TenantOf(ctx), known.tenant) {
		select {
		case <-known.outdated:
			r.routes.Delete(id)
		default:
			return r.link(known.worker)
		}
	}
	outdated := r.store.Changed(store.SessionTopic(id))
	patience, cancel := context.WithTimeout(ctx, launchPatience)
	defer cancel()
	s, err := r.await(patience, id, pastLaunch)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, api.Conflict(api.CodeNotStarted, "the session has not started yet").WithHint("try again once it has")
	case err != nil:
		return nil, err
	case !s.HasLaunched && s.Status == api.Ended:
		return nil, api.Conflict(api.CodeNotStarted, "the session ended before it started")
	}
	r.routes.Store(id, route{s.Tenant, s.Worker, outdated})
	return r.link(s.Worker)
}

// Resize sets the size of a session's terminal.
func (r *Relay) Resize(ctx context.Context, id string, size api.Size) error {
	live, err := r.WorkerOf(ctx, id)
	if err != nil {
		return err
	}
	return live.Resize(ctx, id, size)
}

// Status reads the state of a session's work.
func (r *Relay) Status(ctx context.Context, id string) (api.WorkStatus, error) {
	live, err := r.WorkerOf(ctx, id)
	if err != nil {
		return api.WorkStatus{}, err
	}
	return live.Status(ctx, id)
}

// Diff reads a session's work.
func (r *Relay) Diff(ctx context.Context, id string, query api.DiffQuery) (api.Diff, error) {
	live, err := r.WorkerOf(ctx, id)
	if err != nil {
		return api.Diff{}, err
	}
	return live.Diff(ctx, id, query)
}

// Recording opens a session's recorded output.
func (r *Relay) Recording(ctx context.Context, id string, format api.RecordingFormat) (api.Recording, error) {
	live, err := r.WorkerOf(ctx, id)
	if err != nil {
		return api.Recording{}, err
	}
	return live.Recording(ctx, id, format)
}

// Playback reads a stretch of a session's recording.
func (r *Relay) Playback(ctx context.Context, id string, query api.PlaybackQuery) (api.Playback, error) {
	live, err := r.WorkerOf(ctx, id)
	if err != nil {
		return api.Playback{}, err
	}
	return live.Playback(ctx, id, query)
}

// JobOutput reads what a job has written.
func (r *Relay) JobOutput(ctx context.Context, id, jobID string, offset int64) (api.JobOutput, error) {
	live, err := r.WorkerOf(ctx, id)
	if err != nil {
		return api.JobOutput{}, err
	}
	return live.JobOutput(ctx, id, jobID, offset)
}

// ReadFile opens a file in a session's worktree.
func (r *Relay) ReadFile(ctx context.Context, id, path string) (io.ReadCloser, error) {
	live, err := r.WorkerOf(ctx, id)
	if err != nil {
		return nil, err
	}
	return live.ReadFile(ctx, id, path)
}

// WriteFile replaces a file in a session's worktree.
func (r *Relay) WriteFile(ctx context.Context, id, path string, content []byte) error {
	live, err := r.WorkerOf(ctx, id)
	if err != nil {
		return err
	}
	return live.WriteFile(ctx, id, path, content)
}
