package workerrpc

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/andon/andon/api"
)

var errCoreLost = api.Unavailable(api.CodeCoreUnreachable, "the worker is not connected to a core")

// Core is a remote worker's connection to whichever core is the leader. It dials again
// when the connection breaks. Until that succeeds, calls fail at once with an api.Problem that has the status 503.
type Core struct {
	locate      func(context.Context) (Cores, error)
	live        chan *Live    // passes the worker's handlers from Register to Run
	connected   chan struct{} // closed once the first connection is made
	reportSlots chan struct{} // holds one value for each report in progress
	current     atomic.Pointer[connection]
}

var _ Scheduler = (*Core)(nil)

// NewCore returns a Core that connects once Run and Register have both been called.
// It calls locate before each round of dialing. If locate fails, that round is skipped.
func NewCore(locate func(context.Context) (Cores, error)) *Core {
	return &Core{
		locate:      locate,
		live:        make(chan *Live, 1),
		connected:   make(chan struct{}),
		reportSlots: make(chan struct{}, maxConcurrentReports),
	}
}

// Run waits for the first Register, and then keeps a connection open and answers the core's
// calls. It returns nil when ctx ends, or an error that dialing again would not fix.
func (c *Core) Run(ctx context.Context) error {
	var table handlers
	select {
	case live := <-c.live:
		table = liveHandlers(live)
	case <-ctx.Done():
		return nil
	}
	var serving sync.WaitGroup
	defer serving.Wait()
	for first := true; ; first = false {
		conn, err := c.dialLeader(ctx, first)
		if conn == nil {
			return err
		}
		serving.Go(func() { conn.serve(ctx, table) })
		c.current.Store(conn)
		if first {
			close(c.connected)
		} else {
			slog.Info("connected to a core again", "url", conn.url)
		}
		<-conn.mux.CloseChan()
		if ctx.Err() == nil {
			slog.Warn("lost the core; sessions go on", "url", conn.url)
		}
	}
}

// Register implements Scheduler. It waits for the first connection. The other calls
// don't wait for a connection, so Register must be called before any of them.
func (c *Core) Register(ctx context.Context, info api.WorkerInfo, live *Live) (api.Registration, error) {
	select {
	case c.live <- live:
	default: // This is a retry, and the handlers were passed before.
	}
	select {
	case <-c.connected:
	case <-ctx.Done():
		return api.Registration{}, ctx.Err()
	}
	var registration api.Registration
	err := c.current.Load().call(ctx, newRequest("Register", info), &registration)
	return registration, err
}

// Heartbeat implements Scheduler.
func (c *Core) Heartbeat(ctx context.Context, worker api.WorkerRef, info api.WorkerInfo) error {
	return c.current.Load().call(ctx, newRequest("Heartbeat", worker, info), nil)
}

// Poll implements Scheduler. If the task lets its programs call the core, Poll adds the
// URLs at which this machine reaches the cores. The core itself can't know those URLs.
func (c *Core) Poll(ctx context.Context, worker api.WorkerRef, held ...api.TaskRef) (api.Task, error) {
	conn := c.current.Load()
	var task api.Task
	err := conn.call(ctx, newRequest("Poll", worker, held), &task)
	if task.Access != nil {
		task.Access["ANDON_URL"] = conn.url
		if len(conn.standbys) > 0 {
			task.Access["ANDON_STANDBYS"] = strings.Join(conn.standbys, ",")
		}
	}
	return task, err
}

// Report implements Scheduler. It waits while maxConcurrentReports others are in progress.
func (c *Core) Report(ctx context.Context, worker api.WorkerRef, report api.Report) error {
	select {
	case c.reportSlots <- struct{}{}:
		defer func() { <-c.reportSlots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	return c.current.Load().call(ctx, newRequest("Report", worker, report), nil)
}
