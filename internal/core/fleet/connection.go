package core

import (
	"context"
	"sync/atomic"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/workerrpc"
)

// minWorkerKey keeps a worker from being guessed at.
const minWorkerKey = 20

// Connection is the core as one remote worker sees it. It speaks for no worker
// until a registration or a heartbeat has shown that worker's key, and for no other after.
type Connection struct {
	core   *Core
	live   *workerrpc.Live
	hangUp context.CancelFunc
	member atomic.Pointer[member]
}

var _ workerrpc.Scheduler = (*Connection)(nil)

// Connect takes the calls of a remote worker of ctx's tenant, for as long as serve
// runs. serve must return once its context ends, and leave no call under way.
func (c *Core) Connect(ctx context.Context, live *workerrpc.Live, serve func(context.Context, workerrpc.Scheduler)) {
	if !c.fleet.join() {
		return
	}
	defer c.fleet.running.Done()
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	defer context.AfterFunc(c.fleet.life, hangUp)()

	connection := &Connection{core: c, live: live, hangUp: hangUp}
	serve(ctx, connection)
	if m := connection.member.Load(); m != nil {
		c.disconnect(m, connection)
	}
}

// join counts a connection in, unless the core is closing.
func (f *fleet) join() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.life.Err() != nil {
		return false
	}
	f.running.Add(1)
	return true
}

// disconnect leaves the worker a sweep or two to dial again in: it is not merely slow.
func (c *Core) disconnect(m *member, connection *Connection) {
	m.changing.Lock()
	defer m.changing.Unlock()
	if c.fleet.standingOf(m).connection != connection {
		return
	}
	c.Link(m.id, nil)
	c.fleet.change(m, func(s *standing) {
		s.live, s.connection, s.hungUp, s.silentSweeps = nil, nil, true, max(s.silentSweeps, sweepsPerLease-1)
	})
	c.fleet.nudge()
}

// Register starts a new life of the worker that has this key.
func (n *Connection) Register(ctx context.Context, info api.WorkerInfo, _ *workerrpc.Live) (api.Registration, error) {
	m := n.member.Load()
	switch {
	case len(info.Proof.Key) < minWorkerKey:
		return api.Registration{}, api.Invalid(api.CodeBadWorker, "the worker's key is too short")
	case m != nil && n.core.fleet.standingOf(m).KeyHash != keyHash(info.Proof):
		return api.Registration{}, api.Forbidden("a connection speaks for one worker")
	}
	if err := info.Check(); err != nil {
		return api.Registration{}, err
	}
	info.ID = ""
	return n.core.register(ctx, info, n.live, n)
}

// Heartbeat also takes up the life of a worker that has dialled again.
func (n *Connection) Heartbeat(ctx context.Context, worker api.WorkerRef, info api.WorkerInfo) error {
	m, bound := n.core.fleet.find(worker.ID), n.member.Load()
	if m == nil || m.tenant != tenantOf(ctx) || bound != nil && bound != m ||
		info.Proof.Key == "" || n.core.fleet.standingOf(m).KeyHash != keyHash(info.Proof) {
		return errUnknownWorker(worker.ID)
	}
	if err := info.Check(); err != nil {
		return err
	}
	return n.core.hear(ctx, m, worker.Epoch, info, n)
}

// Poll waits for one of this worker's tasks.
func (n *Connection) Poll(ctx context.Context, worker api.WorkerRef, held ...api.TaskRef) (api.Task, error) {
	if !n.speaksFor(worker) {
		return api.Task{}, errNoHeartbeat(worker)
	}
	return n.core.Poll(ctx, worker, held...)
}

// Report logs what this worker saw.
func (n *Connection) Report(ctx context.Context, worker api.WorkerRef, report api.Report) error {
	if !n.speaksFor(worker) {
		return errNoHeartbeat(worker)
	}
	return n.core.Report(ctx, worker, report)
}

func (n *Connection) speaksFor(worker api.WorkerRef) bool {
	m := n.member.Load()
	return m != nil && m.id == worker.ID
}
