// Package fleet is the core's side of its workers. It holds the one record of
// which workers exist and which are connected, chooses a worker for each session,
// hands out tasks and records reports.
//
// Start reading at Scheduler, which has the calls that a worker makes. Fleet is what
// the rest of the core uses, and the placer assigns queued sessions in the background.
//
// Locks are taken in this order: member.changeMu, the store's writer, registry.mu.
package fleet

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/sessionenv"
	"github.com/andon/andon/internal/core/store"
	"github.com/andon/andon/internal/workerrpc"
)

// SweepsPerLease is how many sweeps may pass without a heartbeat before a worker times
// out. A sweep is one call of Fleet.Sweep. Silence is counted in sweeps and not in
// seconds, so that workers are not timed out when the core's own machine was asleep.
const SweepsPerLease = 3

// SweepInterval is how often Sweep must be called.
const SweepInterval = api.Lease / SweepsPerLease

// Fleet is the set of workers of every tenant.
type Fleet struct {
	db       *store.Store
	envs     *sessionenv.Store
	registry *registry

	ctx     context.Context // ends when the fleet closes
	cancel  context.CancelFunc
	closeMu sync.Mutex     // keeps a connection from being added to running after Close has begun
	running sync.WaitGroup // the placer and the connections
}

// Open loads the workers from the store, and starts the placer. Each worker that was
// online gets the full time of api.Lease in which to connect again.
func Open(ctx context.Context, db *store.Store, envs *sessionenv.Store) (*Fleet, error) {
	saved, err := store.Read(ctx, db, func(v store.View) ([]store.Worker, error) { return v.Workers().All() })
	if err != nil {
		return nil, err
	}
	f := &Fleet{db: db, envs: envs, registry: newRegistry(saved)}
	f.ctx, f.cancel = context.WithCancel(context.Background())
	p := &placer{registry: f.registry, db: db}
	f.running.Go(func() { p.run(f.ctx) })
	return f, nil
}

// Close stops the placer, closes every connection, and waits for them.
func (f *Fleet) Close() {
	f.closeMu.Lock()
	f.cancel()
	f.closeMu.Unlock()
	f.running.Wait()
}

// addConnection counts a connection as running. It returns false if the fleet is closing.
func (f *Fleet) addConnection() bool {
	f.closeMu.Lock()
	defer f.closeMu.Unlock()
	if f.ctx.Err() != nil {
		return false
	}
	f.running.Add(1)
	return true
}

// Live returns the live calls that a worker offers, or an error if that worker is not connected.
func (f *Fleet) Live(workerID string) (*workerrpc.Live, error) {
	if live := f.registry.live(workerID); live != nil {
		return live, nil
	}
	return nil, api.Unavailable(api.CodeWorkerUnreachable, "the session's worker, %s, is not connected", workerID).
		WithHint("start it; the session has not been touched")
}

// CheckConnected returns an error if a worker is not connected.
func (f *Fleet) CheckConnected(workerID string) error {
	_, err := f.Live(workerID)
	return err
}

// Agent returns what the workers of a tenant have reported about an agent, or nil if no worker knows the agent.
// A worker that has the agent installed is preferred.
func (f *Fleet) Agent(tenant, name string) *api.AgentInfo { return f.registry.findAgent(tenant, name) }

// Sweep counts one interval of silence for each worker, and times out those that have been silent for
// longer than api.Lease.
func (f *Fleet) Sweep(ctx context.Context) (err error) {
	for _, m := range f.registry.list(allTenants) {
		err = errors.Join(err, f.sweepMember(ctx, m))
	}
	return err
}

func (f *Fleet) sweepMember(ctx context.Context, m *member) error {
	m.changeMu.Lock()
	defer m.changeMu.Unlock()
	current := f.registry.update(m, func(s *status) {
		s.silentSweeps++
		s.timedOut = s.timedOut || s.silentSweeps > SweepsPerLease
	})
	if !current.timedOut || current.Silent {
		return nil
	}
	current.Silent = true
	err := f.db.Update(ctx, func(tx *store.Tx) error {
		if err := saveWithSessions(tx, current.Worker, session.Session.WorkerLost); err != nil {
			return err
		}
		return tx.Tasks().TakeBack(m.id)
	})
	if err != nil {
		return err
	}
	slog.Warn("a worker has gone silent", "worker", m.id)
	f.registry.update(m, func(s *status) {
		s.Silent = true
		s.loadIsCurrent = false
	})
	f.registry.invalidateQueue()
	return nil
}

// saveWithSessions applies a rule to each live session of a worker, and saves the worker.
func saveWithSessions(tx *store.Tx, worker store.Worker, rule func(session.Session) session.Change) error {
	sessions, err := tx.Sessions().LiveOnWorker(worker.Info.ID)
	if err != nil {
		return err
	}
	for _, s := range sessions {
		if _, err := tx.Apply(s, store.CoreActor, rule(s)); err != nil {
			return err
		}
	}
	return tx.Workers().Save(worker)
}
