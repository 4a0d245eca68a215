package serve

import (
	"context"
	"errors"
	"os"
	"sync"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core"
	"github.com/andon/andon/internal/worker"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/workerrpc"
)

// builtInWorker is the id of the worker that shares its process and data folder with a core on SQLite.
const builtInWorker = "local"

// WorkerOptions configure a worker that runs in its own process, separate from the core.
type WorkerOptions struct {
	DataDir        string
	ConfigFile     string
	ConfigRequired bool
	Runtimes       Runtimes
	Cores          workerrpc.Cores
	Offer          api.WorkerInfo // its name, labels and capacity
	// Ready is called once the worker has registered with the core.
	Ready func(id string)
}

// RunWorker runs a worker until ctx ends, or until the cores refuse it permanently. Sessions keep running after it
// returns.
func RunWorker(ctx context.Context, w WorkerOptions) error {
	o := Options{DataDir: w.DataDir, ConfigFile: w.ConfigFile, ConfigRequired: w.ConfigRequired, Runtimes: w.Runtimes}
	if _, err := o.loadConfig(); err != nil {
		return err
	}
	if err := o.prepareDataDir(); err != nil {
		return err
	}
	working, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	err := o.runRemoteWorker(working, w.Offer, func(context.Context) (workerrpc.Cores, error) { return w.Cores, nil }, func(id string) {
		watch, err := newFolderWatch(o.DataDir, worker.KeyFile)
		if err != nil {
			stop(err)
			return
		}
		go func() { stop(watch.run(working, func() {})) }()
		w.Ready(id)
	})
	if gone, ok := errors.AsType[folderGoneError](context.Cause(working)); ok {
		stopSessionsIfGone(gone)
		return gone
	}
	return err
}

// startInProcessWorker starts the built-in worker of a core on SQLite. That worker calls the core directly.
func (o Options) startInProcessWorker(ctx context.Context, c *core.Core) (*worker.Worker, error) {
	return o.startWorker(ctx, c.Scheduler, api.WorkerInfo{ID: builtInWorker, BuiltIn: true})
}

// runRemoteWorker runs a worker that connects over the network to whichever core is the leader. A core on PostgreSQL
// runs its built-in worker this way too, so that the worker's sessions stay reachable while that core is a standby.
func (o Options) runRemoteWorker(ctx context.Context, offer api.WorkerInfo, locate func(context.Context) (workerrpc.Cores, error), ready func(id string)) error {
	working, stop := context.WithCancel(ctx)
	defer stop()
	leader := workerrpc.NewCore(locate)
	var dialling sync.WaitGroup
	var refusal error
	dialling.Go(func() {
		defer stop()
		refusal = leader.Run(working)
	})
	w, err := o.startWorker(working, leader, offer)
	if err == nil {
		ready(w.ID)
		w.Wait()
		err = w.Err()
	} else if working.Err() != nil {
		err = nil // The start was cancelled, and the cause of that is the error to report.
	}
	stop()
	dialling.Wait()
	return errors.Join(refusal, err)
}

func (o Options) startWorker(ctx context.Context, scheduler workerrpc.Scheduler, offer api.WorkerInfo) (*worker.Worker, error) {
	executable, err := os.Executable()
	if err != nil {
		return nil, err
	}
	host := runtime.Host{DataDir: o.DataDir, Executable: executable, Config: o.loadConfig}
	return worker.Start(ctx, scheduler, worker.Options{Offer: offer, Host: host, Runtimes: o.Runtimes(host), Agents: builtinAgents(), Features: workerFeatures})
}
