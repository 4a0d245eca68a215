package workerrpc

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/andon/andon/api"
)

// schedulerMethods are what a core answers.
func schedulerMethods(core api.Scheduler, live api.Live) methods {
	return methods{
		"Heartbeat": core.Heartbeat,
		"Report":    core.Report,
		"Register": func(ctx context.Context, info api.WorkerInfo) (api.Registration, error) {
			return core.Register(ctx, info, live)
		},
		"Poll": func(ctx context.Context, worker api.WorkerRef, held []api.TaskRef) (api.Task, error) {
			return core.Poll(ctx, worker, held...)
		},
	}
}

// Core is whichever core leads, as a remote worker sees it. While it is not
// connected, a call fails at once with a 503 problem.
type Core struct {
	locate    func(context.Context) (Cores, error)
	live      chan api.Live // from Register to Run
	connected chan struct{} // closed at the first connection
	reporting chan struct{} // has a value for each report under way
	current   atomic.Pointer[connection]
}

var _ api.Scheduler = (*Core)(nil)

var errCoreLost = api.Unavailable(api.CodeCoreUnreachable, "the worker is not connected to a core")

// NewCore calls locate before each round of dialling. An error from it only puts the round off.
func NewCore(locate func(context.Context) (Cores, error)) *Core {
	return &Core{locate: locate, live: make(chan api.Live, 1), connected: make(chan struct{}), reporting: make(chan struct{}, maxReports)}
}

// Run keeps a connection up, from the first Register on. It ends with ctx, or
// with a refusal that trying again would not change.
func (c *Core) Run(ctx context.Context) error {
	var table methods
	select {
	case live := <-c.live:
		table = liveMethods(live)
	case <-ctx.Done():
		return nil
	}
	var serving sync.WaitGroup
	defer serving.Wait()
	for first := true; ; first = false {
		connection, err := c.dial(ctx, first)
		if connection == nil {
			return err
		}
		serving.Go(func() { connection.serve(ctx, table) })
		c.current.Store(connection)
		if first {
			close(c.connected)
		} else {
			slog.Info("connected to a core again", "url", connection.url)
		}
		<-connection.mux.CloseChan()
		if ctx.Err() == nil {
			slog.Warn("lost the core; sessions go on", "url", connection.url)
		}
	}
}

// Register waits for the first connection, so that it comes before any other call.
func (c *Core) Register(ctx context.Context, info api.WorkerInfo, live api.Live) (api.Registration, error) {
	select {
	case c.live <- live:
	default:
	}
	select {
	case <-c.connected:
		return call[api.Registration](ctx, c.current.Load().peer, "Register", info)
	case <-ctx.Done():
		return api.Registration{}, ctx.Err()
	}
}

func (c *Core) Heartbeat(ctx context.Context, worker api.WorkerRef, info api.WorkerInfo) error {
	return act(ctx, c.current.Load().peer, "Heartbeat", worker, info)
}

// Poll points a task's programs at the core as this machine reaches it.
func (c *Core) Poll(ctx context.Context, worker api.WorkerRef, held ...api.TaskRef) (api.Task, error) {
	connection := c.current.Load()
	task, err := call[api.Task](ctx, connection.peer, "Poll", worker, held)
	if task.Access != nil {
		task.Access["ANDON_URL"] = connection.url
		if len(connection.others) > 0 {
			task.Access["ANDON_STANDBYS"] = strings.Join(connection.others, ",")
		}
	}
	return task, err
}

func (c *Core) Report(ctx context.Context, worker api.WorkerRef, report api.Report) error {
	select {
	case c.reporting <- struct{}{}:
		defer func() { <-c.reporting }()
	case <-ctx.Done():
		return ctx.Err()
	}
	return act(ctx, c.current.Load().peer, "Report", worker, report)
}
