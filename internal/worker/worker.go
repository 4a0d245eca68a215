// Package worker takes tasks from a core, runs sessions on its runtimes, and
// reports what they do. It keeps nothing in memory that a restart would miss.
package worker

import (
	"cmp"
	"context"
	"crypto/rand"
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

	"github.com/gofrs/flock"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/git/remove"
	"github.com/andon/andon/internal/lib/disk"
	"github.com/andon/andon/internal/lib/environ"
	"github.com/andon/andon/internal/lib/retry"
	"github.com/andon/andon/internal/worker/beads/bd"
	"github.com/andon/andon/internal/worker/report"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/session"
	"github.com/andon/andon/internal/worker/shellenv"
	"github.com/andon/andon/internal/workerrpc"
)

// retryEvery paces calls to a core that can't take them, as when its disk is full.
const retryEvery = 500 * time.Millisecond

// Options configure a worker.
type Options struct {
	// Offer has its name, labels and capacity. Only a worker in the core's process may also choose its id.
	Offer    api.WorkerInfo
	Host     runtime.Host
	Runtimes map[string]runtime.Runtime
	Agents   agent.Definitions
	// Config is read for each start, so that an edit needs no restart.
	Config func() (config.Config, error)
}

// Worker is one life of a worker.
type Worker struct {
	Options
	ID string

	core     workerrpc.Scheduler
	machine  *session.Machine
	reporter *report.Reporter
	proof    api.WorkerProof
	dueJobs  dueJobs
	lock     *flock.Flock
	life     context.Context
	end      context.CancelCauseFunc
	inputs   inputNonces
	spare    spareSpace
	beads    bd.Databases
	landings sync.Map // a repository's git folder -> the mutex of whoever lands in it
	running  sync.WaitGroup

	forecaster *forecaster
	attaching  sync.WaitGroup // until the runs of an earlier life have been found

	sessions *session.Registry
}

func newWorker(core workerrpc.Scheduler, options Options) *Worker {
	w := &Worker{Options: options, core: core, sessions: session.NewRegistry(options.Host), forecaster: newForecaster()}
	w.machine = session.NewMachine(options.Host, options.Runtimes, options.Agents)
	w.machine.EnvHooks = []session.EnvHook{w.beadsEnvironment}
	w.reporter = report.New(core, w.sessions)
	w.sessions.OnLoad = append(w.sessions.OnLoad, loadBeads)
	w.sessions.OnOpen = append(w.sessions.OnOpen, func(s *session.Session) {
		if err := w.followRepo(s); err != nil {
			slog.Error("can't follow a repository that has moved", "session", s.ID, "error", err)
		}
	})
	return w
}

// Start registers with the core, finds the sessions of an earlier life, and
// works until ctx ends or the worker is replaced. The sessions go on after that.
func Start(ctx context.Context, core workerrpc.Scheduler, options Options) (_ *Worker, err error) {
	w := newWorker(core, options)
	w.attaching.Add(1)
	defer w.attaching.Done()
	w.lock, err = lockFolder(ctx, w.Host.DataDir)
	if err != nil {
		return nil, err
	}
	EndOrphans(w.Host.DataDir)
	w.spare.refill(w.Host.DataDir)
	registration, err := w.register(ctx)
	if err != nil {
		return nil, errors.Join(err, w.lock.Unlock())
	}
	w.ID, w.reporter.Worker = registration.Worker.ID, registration.Worker
	ctx, w.end = context.WithCancelCause(ctx)
	w.life = ctx
	w.running.Go(disk.SweepTempDirs)
	w.running.Go(func() { w.keepHouse(ctx) })
	w.reattach(ctx, registration.Runs)
	w.running.Go(func() { w.poll(ctx) })
	w.running.Go(func() { w.keepLeases(ctx) })
	w.running.Go(func() { w.forecast(ctx) })
	w.running.Go(func() { w.tidySandboxes(ctx) })
	w.running.Go(func() { watchSockets(ctx, w.Host.SocketDir(), w.sessions.Loaded) })
	return w, nil
}

// attachedSession is for a call that needs a session's run. The core passes calls on
// as soon as we have registered, when a run that we have yet to find would seem to have ended.
func (w *Worker) attachedSession(id string) (*session.Session, error) {
	w.attaching.Wait()
	return w.sessions.Load(id)
}

// Wait returns once the worker's context has ended and it has let go of everything.
func (w *Worker) Wait() {
	w.running.Wait()
	_ = w.lock.Unlock() // The end of the process would do as well.
}

// Err says why the worker ended itself, if it did.
func (w *Worker) Err() error {
	if cause := context.Cause(w.life); api.HasCode(cause, api.CodeStale) {
		return fmt.Errorf("this process was fenced, and its sessions go on: %w", cause)
	}
	return nil
}

func (w *Worker) register(ctx context.Context) (registration api.Registration, err error) {
	shellenv.ReadOrigin()
	if err := w.machine.LinkExecutable(); err != nil {
		return registration, fmt.Errorf("put andon on the sessions' PATH: %w", err)
	}
	w.proof.Life = rand.Text()
	w.proof.Key, err = loadKey(w.Host.DataDir)
	if err != nil {
		return registration, err
	}
	live := w.liveCalls()
	if err := live.Check(); err != nil {
		return registration, err
	}
	for {
		registration, err = w.core.Register(ctx, w.describe(), live)
		if err == nil {
			return registration, nil
		}
		if !isAway(err) || !retry.Sleep(ctx, retryEvery) {
			return registration, fmt.Errorf("register the worker: %w", err)
		}
	}
}

func isAway(err error) bool { return api.AsProblem(err).Status == http.StatusServiceUnavailable }

func (w *Worker) describe() api.WorkerInfo {
	host, _ := os.Hostname()
	info := w.Offer
	info.Name, info.Proof = cmp.Or(info.Name, host), w.proof
	info.DiskFull = disk.Full(w.Host.DataDir)
	info.Runtimes, info.Capabilities = w.describeRuntimes()
	settings, _ := w.Config() // A broken config is reported by the next start.
	agents := w.Agents.Configured(settings)
	for _, name := range slices.Sorted(maps.Keys(agents)) {
		installed := false
		if command := agents[name].Command; len(command) > 0 {
			_, err := environ.FindProgram(command[0], "/", w.machine.Environment(agents[name].Env))
			installed = err == nil
		}
		info.Agents = append(info.Agents, api.AgentInfo{
			Name:         name,
			Installed:    installed,
			Protocol:     agents[name].Protocol,
			Capabilities: agents[name].Capabilities,
			Asks:         agents[name].AsksApproval,
		})
	}
	return info
}

func (w *Worker) poll(ctx context.Context) {
	for ctx.Err() == nil {
		if task, err := w.core.Poll(ctx, w.reporter.Worker, w.reporter.Leases.List()...); err == nil {
			w.reporter.Leases.Hold(task.TaskRef)
			w.dueJobs.expect(task)
			w.running.Go(func() { w.perform(ctx, task) })
			continue
		}
		// A core that is new, or had given up on us, takes nothing until it has had a heartbeat.
		if retry.Sleep(ctx, retryEvery) {
			w.heartbeat(ctx)
		}
	}
}

// heartbeat ends a worker that has been replaced.
func (w *Worker) heartbeat(ctx context.Context) {
	switch err := w.core.Heartbeat(ctx, w.reporter.Worker, w.describe()); {
	case err == nil:
		w.running.Go(func() { w.reporter.FlushUnsent(ctx) })
	case api.HasCode(err, api.CodeStale):
		slog.Error("the worker has been replaced", "worker", w.ID)
		w.end(err)
	case !isAway(err):
		report.LogFailure(ctx, "send a heartbeat", err)
	}
}

func (w *Worker) keepHouse(ctx context.Context) {
	heartbeats, sweeps := time.Tick(api.Lease/3), time.NewTimer(time.Minute)
	for {
		select {
		case <-heartbeats:
			w.spare.refill(w.Host.DataDir)
			w.heartbeat(ctx)
		case now := <-sweeps.C:
			sweeps.Reset(time.Hour)
			w.running.Go(disk.SweepTempDirs)
			w.running.Go(func() { report.LogFailure(ctx, "empty the trash", remove.SweepTrash(w.trashDir(), now)) })
			w.running.Go(func() { report.LogFailure(ctx, "drop old receipts of removals", w.sweepReceipts(now)) })
		case <-ctx.Done():
			return
		}
	}
}

func (w *Worker) trashDir() string { return filepath.Join(w.Host.DataDir, "trash") }
