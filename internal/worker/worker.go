// Package worker is the process that runs sessions. It registers with a core, which is the server that has the API
// and the event log. It then polls the core for tasks, hands each task to a feature, and supervises the runs.
// Sessions outlive the worker, and a new worker process finds them again. So everything that the worker needs after a
// restart is on disk or in the core.
//
// Start reading at Start. Package feature says what a feature is, and internal/serve/features.go lists them.
package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gofrs/flock"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/lib/disk"
	"github.com/andon/andon/internal/worker/feature"
	"github.com/andon/andon/internal/worker/report"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/session"
	"github.com/andon/andon/internal/workerrpc"
)

const (
	heartbeatInterval = api.Lease / 3
	// The hourly sweeps first run soon after the start, since a worker may not run for a whole hour.
	firstSweepDelay = time.Minute
	sweepInterval   = time.Hour
)

// Options configure a worker.
type Options struct {
	// Offer has the worker's name, labels and capacity. Only the built-in worker may also choose its id.
	Offer    api.WorkerInfo
	Host     runtime.Host
	Runtimes map[string]runtime.Runtime
	Agents   agent.Definitions
	// Features makes the worker's features, in the order in which their hooks are called.
	Features func(feature.Deps) []feature.Feature
}

// Worker is one worker process.
type Worker struct {
	// ID is the id that the core assigned.
	ID string

	core     workerrpc.Scheduler
	offer    api.WorkerInfo
	machine  *session.Machine
	sessions *session.Registry
	reporter *report.Reporter
	lifetime *feature.Lifetime
	features *feature.Set

	folderLock *flock.Flock
	stop       context.CancelCauseFunc
}

// Start registers with the core, and finds the runs that a previous process left. The worker
// then runs in the background until ctx ends or another process replaces it. The sessions keep running after that.
func Start(ctx context.Context, core workerrpc.Scheduler, options Options) (*Worker, error) {
	w, err := newWorker(core, options)
	if err != nil {
		return nil, err
	}
	if err := w.features.Check(); err != nil {
		return nil, err
	}
	defer w.lifetime.MarkReady()
	w.folderLock, err = lockFolder(ctx, w.machine.DataDir)
	if err != nil {
		return nil, err
	}
	EndOrphans(w.machine.DataDir)
	w.beforeHeartbeat()
	registration, err := w.register(ctx)
	if err != nil {
		return nil, errors.Join(err, w.folderLock.Unlock())
	}
	w.ID = registration.Worker.ID
	w.reporter.Worker = registration.Worker

	ctx, w.stop = context.WithCancelCause(ctx)
	w.lifetime.Begin(ctx)
	w.lifetime.Go(sweepTempDirs)
	w.lifetime.Go(w.runTimers)
	w.reattach(ctx, registration.Runs)
	w.lifetime.Go(w.poll)
	for _, handlers := range w.features.All {
		if handlers.Background != nil {
			w.lifetime.Go(handlers.Background)
		}
	}
	return w, nil
}

// newWorker connects a worker with its features. It touches neither the disk nor the core.
func newWorker(core workerrpc.Scheduler, options Options) (_ *Worker, err error) {
	sessions := session.NewRegistry(options.Host)
	w := &Worker{
		core:     core,
		offer:    options.Offer,
		machine:  session.NewMachine(options.Host, options.Runtimes, options.Agents),
		sessions: sessions,
		reporter: report.New(core, sessions),
		lifetime: feature.NewLifetime(),
	}
	w.features, err = feature.NewSet(options.Features(feature.Deps{
		Machine:   w.machine,
		Sessions:  w.sessions,
		Reporter:  w.reporter,
		Lifetime:  w.lifetime,
		Supervise: func(s *session.Session, run *session.Run) { w.supervise(s, run) },
	}))
	if err != nil {
		return nil, err
	}
	for _, handlers := range w.features.All {
		if handlers.LoadSession != nil {
			sessions.OnLoad = append(sessions.OnLoad, handlers.LoadSession)
		}
		if handlers.OpenSession != nil {
			sessions.OnOpen = append(sessions.OnOpen, handlers.OpenSession)
		}
		if handlers.Env != nil {
			w.machine.EnvHooks = append(w.machine.EnvHooks, handlers.Env)
		}
	}
	return w, nil
}

// Wait returns once the worker has stopped and has released the data folder.
func (w *Worker) Wait() {
	w.lifetime.Wait()
	_ = w.folderLock.Unlock() // The lock is released anyway when the process exits.
}

// Err returns an error if the worker stopped because another process replaced it, and otherwise nil.
func (w *Worker) Err() error {
	if cause := w.lifetime.Cause(); api.HasCode(cause, api.CodeStale) {
		return fmt.Errorf("another process has replaced this worker, and its sessions go on: %w", cause)
	}
	return nil
}

// runTimers sends the regular heartbeats, and starts the hourly sweeps.
func (w *Worker) runTimers(ctx context.Context) {
	heartbeats := time.Tick(heartbeatInterval)
	sweeps := time.NewTimer(firstSweepDelay)
	for {
		select {
		case <-heartbeats:
			w.beforeHeartbeat()
			w.heartbeat(ctx)
		case now := <-sweeps.C:
			sweeps.Reset(sweepInterval)
			w.startSweeps(now)
		case <-ctx.Done():
			return
		}
	}
}

func (w *Worker) beforeHeartbeat() {
	for _, handlers := range w.features.All {
		if handlers.BeforeHeartbeat != nil {
			handlers.BeforeHeartbeat()
		}
	}
}

func (w *Worker) startSweeps(now time.Time) {
	w.lifetime.Go(sweepTempDirs)
	for _, handlers := range w.features.All {
		if handlers.Hourly != nil {
			w.lifetime.Go(func(ctx context.Context) { handlers.Hourly(ctx, now) })
		}
	}
}

func sweepTempDirs(context.Context) { disk.SweepTempDirs() }
