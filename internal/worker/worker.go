// Package worker takes tasks from a core, runs sessions on its runtimes, and
// reports what they do. It keeps nothing in memory that a restart would miss.
package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/worker/agent"
	"github.com/andon/andon/internal/worker/beads"
	"github.com/andon/andon/internal/worker/git"
	"github.com/andon/andon/internal/worker/runtime"
)

// retryEvery paces calls to a core that can't take them, as when its disk is full.
const retryEvery = 500 * time.Millisecond

// Options configure a worker.
type Options struct {
	ID       string
	Host     runtime.Host
	Runtimes map[string]runtime.Runtime
	// Config is read for each start, so that an edit needs no restart.
	Config func() (config.Config, error)
}

// Worker is one life of a worker.
type Worker struct {
	Options
	core     api.Scheduler
	self     api.WorkerRef
	inputs   inputNonces
	ports    ports
	beads    beads.Databases
	counting chan struct{} // held while git counts a session's changes unasked
	landings sync.Map      // a repository's git folder -> the mutex of whoever lands in it
	running  sync.WaitGroup

	forecaster *forecaster

	mu       sync.Mutex
	sessions map[string]*session
}

// Start registers with the core, finds the sessions of an earlier life, and
// works until ctx ends. The sessions go on after that.
func Start(ctx context.Context, core api.Scheduler, options Options) (*Worker, error) {
	w := &Worker{Options: options, core: core, counting: make(chan struct{}, 1), sessions: map[string]*session{}}
	w.forecaster = newForecaster()
	if err := w.linkExecutable(); err != nil {
		return nil, fmt.Errorf("put andon on the sessions' PATH: %w", err)
	}
	registration, err := core.Register(ctx, w.describe(), w)
	if err != nil {
		return nil, fmt.Errorf("register the worker: %w", err)
	}
	w.self = registration.Worker
	w.reattach(ctx, registration.Runs)
	w.running.Go(func() { w.poll(ctx) })
	w.running.Go(func() { w.keepHouse(ctx) })
	w.running.Go(func() { w.keepLeases(ctx) })
	w.running.Go(func() { w.forecast(ctx) })
	return w, nil
}

// Wait returns once the worker's context has ended and it has let go of everything.
func (w *Worker) Wait() { w.running.Wait() }

func (w *Worker) describe() api.WorkerInfo {
	name, _ := os.Hostname()
	info := api.WorkerInfo{ID: w.ID, Name: cmp.Or(name, w.ID)}
	info.Runtimes, info.Capabilities = w.describeRuntimes()
	settings, _ := w.Config() // A broken config is reported by the next start.
	agents := agent.All(settings)
	for _, name := range slices.Sorted(maps.Keys(agents)) {
		installed := false
		if command := agents[name].Command; len(command) > 0 {
			_, err := runtime.FindProgram(command[0], "/", w.environment(agents[name].Env))
			installed = err == nil
		}
		info.Agents = append(info.Agents, api.AgentInfo{
			Name:         name,
			Installed:    installed,
			Protocol:     agents[name].Protocol,
			Capabilities: agents[name].Capabilities(),
			Asks:         agents[name].Asks(),
		})
	}
	return info
}

func (w *Worker) poll(ctx context.Context) {
	for ctx.Err() == nil {
		task, err := w.core.Poll(ctx, w.self)
		switch {
		case err == nil:
			w.running.Go(func() { w.perform(ctx, task) })
		case api.HasCode(err, api.CodeStale):
			slog.Error("the worker has been replaced", "error", err)
			return
		default:
			pause(ctx, retryEvery)
		}
	}
}

func (w *Worker) keepHouse(ctx context.Context) {
	heartbeats, sweeps := time.Tick(api.Lease/3), time.NewTimer(time.Minute)
	for {
		var err error
		select {
		case <-heartbeats:
			err = w.core.Heartbeat(ctx, w.self, w.describe())
		case now := <-sweeps.C:
			sweeps.Reset(time.Hour)
			w.running.Go(func() { logFailure(ctx, "empty the trash", git.SweepTrash(w.trashDir(), now)) })
		case <-ctx.Done():
			return
		}
		logFailure(ctx, "send a heartbeat", err)
	}
}

func (w *Worker) trashDir() string { return filepath.Join(w.Host.DataDir, "trash") }

// report keeps trying until the core has the report, or refuses it for good.
func (w *Worker) report(ctx context.Context, report api.Report) error {
	for {
		err := w.core.Report(ctx, w.self, report)
		if err == nil || api.AsProblem(err).Status < http.StatusInternalServerError {
			return err
		}
		if !pause(ctx, retryEvery) {
			return errors.Join(ctx.Err(), err)
		}
	}
}

// pause waits, and reports whether ctx is still live.
func pause(ctx context.Context, wait time.Duration) bool {
	select {
	case <-time.After(wait):
		return true
	case <-ctx.Done():
		return false
	}
}

// logFailure is the edge for what nobody is waiting on.
func logFailure(ctx context.Context, doing string, err error, attributes ...any) {
	if err != nil && ctx.Err() == nil {
		slog.Error("can't "+doing, append(attributes, "error", err)...)
	}
}
