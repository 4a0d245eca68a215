package main

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core"
	"github.com/andon/andon/internal/core/auth"
	"github.com/andon/andon/internal/workerrpc"
)

var (
	fleetWorkers  = flag.Int("fleet-workers", 200, "placement: simulated workers")
	fleetSessions = flag.Int("fleet-sessions", 10_000, "placement: sessions that they run, and then as many that wait")
	fleetStarts   = flag.Int("fleet-starts", 300, "placement: starts for each side")
)

// measurePlacement compares a large fleet with one worker that has no sessions. The cores, stores and connections
// are real. The workers are simulated: they report at once, and run nothing.
func measurePlacement(ctx context.Context, ws *workspace, _ options) ([]row, error) {
	if min(*fleetWorkers, *fleetSessions, *fleetStarts) < 1 {
		return nil, errors.New("every count must be above zero")
	}
	large, err := openFleet(ctx, ws, "large", *fleetWorkers)
	if err != nil {
		return nil, err
	}
	small, err := openFleet(ctx, ws, "small", 1)
	if err != nil {
		return nil, err
	}
	began := time.Now()
	if err := large.fill(func() error {
		_, _, err := large.start()
		return err
	}); err != nil {
		return nil, err
	}
	rate := float64(*fleetSessions) / time.Since(began).Seconds()
	ours, theirs, err := interleave(*fleetStarts, large.trial, small.trial)
	if err != nil {
		return nil, err
	}
	rows := []row{
		compareTimes(fmt.Sprintf("Enqueue to start, %d workers and %d sessions, p50", *fleetWorkers, *fleetSessions), 50, ours, theirs).atMost(2),
		compareTimes("  p99", 99, ours, theirs).row,
	}

	unwanted := api.NewSession{Labels: map[string]string{"gpu": "yes"}}
	if err := large.fill(func() error {
		_, err := large.CreateSession(ctx, benchOperator, unwanted)
		return err
	}); err != nil {
		return rows, err
	}
	ours, theirs, err = interleave(*fleetStarts, large.trial, small.trial)
	if err != nil {
		return rows, err
	}
	return append(rows,
		compareTimes("  p50, with as many more that wait", 50, ours, theirs).row,
		row{name: "  starts a second, 64 at a time", andon: fmt.Sprintf("%.0f", rate)},
	), nil
}

var benchOperator = auth.Caller{Actor: "operator", Tenant: api.DefaultTenant}

type simulatedFleet struct {
	*core.Core
	ctx     context.Context
	waiting sync.Map // maps a session's title to the channel on which its start is reported
}

// startedSession is a session that has started, with a function that ends it.
type startedSession struct{ end func() error }

func openFleet(ctx context.Context, ws *workspace, name string, workers int) (*simulatedFleet, error) {
	if err := os.Mkdir(ws.path(name), 0o700); err != nil {
		return nil, err
	}
	opened, err := core.Open(ctx, core.Options{DataDir: ws.path(name), DefaultRepo: ws.root})
	if err != nil {
		return nil, err
	}
	ws.onClose(opened.Close)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if worker, err := workerrpc.Accept(w, r); err == nil {
			defer worker.Close()
			opened.Scheduler.Connect(r.Context(), worker.Live(), worker.Serve)
		}
	}))
	ctx, cancel := context.WithCancel(ctx)
	running, ctx := errgroup.WithContext(ctx)
	ws.onClose(func() error {
		defer server.Close()
		early := context.Cause(ctx)
		cancel()
		_ = running.Wait() // Any error from now on is caused by the cancellation.
		return early
	})
	f := &simulatedFleet{Core: opened, ctx: ctx}
	running.Go(func() error {
		opened.Run(ctx)
		return nil
	})
	for range workers {
		leader := workerrpc.NewCore(func(context.Context) (workerrpc.Cores, error) {
			return workerrpc.Cores{URLs: []string{server.URL}}, nil
		})
		running.Go(func() error { return leader.Run(ctx) })
		running.Go(func() error { return f.work(running, leader) })
	}
	for len(f.Fleet.Workers(ctx).Workers) < workers && ctx.Err() == nil {
		time.Sleep(20 * time.Millisecond)
	}
	return f, context.Cause(ctx)
}

// work runs one simulated worker.
func (f *simulatedFleet) work(running *errgroup.Group, leader workerrpc.Scheduler) error {
	info := api.WorkerInfo{Capabilities: []string{api.RuntimeCapability(api.DefaultRuntime)}, Proof: api.WorkerProof{Key: rand.Text()}}
	registration, err := leader.Register(f.ctx, info, stubWorker())
	if err != nil {
		return err
	}
	self := registration.Worker
	running.Go(func() (err error) {
		for ticks := time.Tick(api.Lease / 3); err == nil; {
			select {
			case <-ticks:
				err = leader.Heartbeat(f.ctx, self, info)
			case <-f.ctx.Done():
				return nil
			}
		}
		return err
	})
	var mu sync.Mutex
	var held []api.TaskRef
	for {
		mu.Lock()
		holding := slices.Clone(held)
		mu.Unlock()
		task, err := leader.Poll(f.ctx, self, holding...)
		if err != nil {
			return err
		}
		mu.Lock()
		held = append(held, task.TaskRef)
		mu.Unlock()
		running.Go(func() error {
			err := f.launch(leader, self, task)
			mu.Lock()
			defer mu.Unlock()
			held = slices.DeleteFunc(held, func(ref api.TaskRef) bool { return ref == task.TaskRef })
			return err
		})
	}
}

func (f *simulatedFleet) launch(leader workerrpc.Scheduler, self api.WorkerRef, task api.Task) error {
	err := leader.Report(f.ctx, self, api.Report{RunRef: task.RunRef, Task: &task.TaskRef, Done: true, Events: []api.Payload{
		api.SessionAssigned{Worker: self.ID}, api.SessionLaunched{}, api.StatusChanged{Status: api.Idle},
	}})
	waiting, _ := f.waiting.LoadAndDelete(task.Start.Title)
	if starts, ok := waiting.(chan startedSession); ok && err == nil {
		starts <- startedSession{func() error {
			return leader.Report(f.ctx, self, api.Report{RunRef: task.RunRef, Events: []api.Payload{api.SessionEnded{Reason: api.Exited}}})
		}}
	}
	return err
}

// start times a session from the request until its start is on disk.
func (f *simulatedFleet) start() (startedSession, time.Duration, error) {
	starts := make(chan startedSession, 1)
	request := api.NewSession{Title: rand.Text()}
	f.waiting.Store(request.Title, starts)
	began := time.Now()
	if _, err := f.CreateSession(f.ctx, benchOperator, request); err != nil {
		return startedSession{}, 0, err
	}
	select {
	case started := <-starts:
		return started, time.Since(began), nil
	case <-f.ctx.Done():
		return startedSession{}, 0, context.Cause(f.ctx)
	}
}

// trial times one start and then ends that session, so that the number of sessions stays the same.
func (f *simulatedFleet) trial() (time.Duration, error) {
	time.Sleep(keyPause)
	started, took, err := f.start()
	if err != nil {
		return 0, err
	}
	return took, started.end()
}

func (f *simulatedFleet) fill(add func() error) error {
	var adding errgroup.Group
	adding.SetLimit(64)
	for range *fleetSessions {
		adding.Go(add)
	}
	return adding.Wait()
}
