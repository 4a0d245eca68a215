package fleet

import (
	"context"
	"sync/atomic"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/workerrpc"
)

// MinKeyLength is the shortest key that a remote worker may have. A shorter one could be guessed.
const MinKeyLength = 20

// connection is the workerrpc.Scheduler of one remote worker. It accepts polls and reports only after
// a registration or a heartbeat has presented a worker's secret key, and from then on only for that worker.
type connection struct {
	scheduler *Scheduler
	fleet     *Fleet
	live      *workerrpc.Live
	close     context.CancelFunc
	member    atomic.Pointer[member] // nil until a key has been shown
}

var _ workerrpc.Scheduler = (*connection)(nil)

// Connect serves a remote worker of ctx's tenant until serve returns. serve gets the
// scheduler to pass the worker's calls to. When its context ends, serve must finish all of its calls and return.
func (s *Scheduler) Connect(ctx context.Context, live *workerrpc.Live, serve func(context.Context, workerrpc.Scheduler)) {
	if !s.fleet.addConnection() {
		return
	}
	defer s.fleet.running.Done()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stopWatchingFleet := context.AfterFunc(s.fleet.ctx, cancel)
	defer stopWatchingFleet()

	conn := &connection{scheduler: s, fleet: s.fleet, live: live, close: cancel}
	serve(ctx, conn)
	if m := conn.member.Load(); m != nil {
		s.fleet.markDisconnected(m, conn)
	}
}

// Register records a new process of the worker that has this key. Any id in info is ignored.
func (c *connection) Register(ctx context.Context, info api.WorkerInfo, _ *workerrpc.Live) (api.Registration, error) {
	m := c.member.Load()
	switch {
	case len(info.Proof.Key) < MinKeyLength:
		return api.Registration{}, api.Invalid(api.CodeBadWorker, "the worker's key is too short")
	case m != nil && !c.hasKey(m, info.Proof):
		return api.Registration{}, api.Forbidden("this connection belongs to another worker")
	}
	if err := info.Check(); err != nil {
		return api.Registration{}, err
	}
	info.ID = ""
	return c.fleet.register(ctx, info, c.live, c)
}

// Heartbeat keeps the worker online. After a reconnection, it also ties the new connection to the worker.
func (c *connection) Heartbeat(ctx context.Context, worker api.WorkerRef, info api.WorkerInfo) error {
	m := c.fleet.registry.find(worker.ID)
	owner := c.member.Load()
	if m == nil || m.tenant != tenantOf(ctx) || owner != nil && owner != m || !c.hasKey(m, info.Proof) {
		return errUnknownWorker(worker.ID)
	}
	if err := info.Check(); err != nil {
		return err
	}
	return c.fleet.heartbeat(ctx, m, worker.Epoch, info, c)
}

// Poll waits for one of this worker's tasks.
func (c *connection) Poll(ctx context.Context, worker api.WorkerRef, held ...api.TaskRef) (api.Task, error) {
	if !c.belongsTo(worker) {
		return api.Task{}, errNoHeartbeat(worker)
	}
	return c.scheduler.Poll(ctx, worker, held...)
}

// Report records one of this worker's reports.
func (c *connection) Report(ctx context.Context, worker api.WorkerRef, report api.Report) error {
	if !c.belongsTo(worker) {
		return errNoHeartbeat(worker)
	}
	return c.scheduler.Report(ctx, worker, report)
}

func (c *connection) hasKey(m *member, proof api.WorkerProof) bool {
	return proof.Key != "" && c.fleet.registry.statusOf(m).KeyHash == keyHash(proof)
}

func (c *connection) belongsTo(worker api.WorkerRef) bool {
	m := c.member.Load()
	return m != nil && m.id == worker.ID
}
