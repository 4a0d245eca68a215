package worker

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"os"
	"slices"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/lib/disk"
	"github.com/andon/andon/internal/lib/environ"
	"github.com/andon/andon/internal/worker/report"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/session"
	"github.com/andon/andon/internal/worker/shellenv"
)

// register announces this process to the core, and retries while the core is unavailable.
func (w *Worker) register(ctx context.Context) (registration api.Registration, _ error) {
	shellenv.RecordOwnProject()
	if err := w.machine.LinkExecutable(); err != nil {
		return registration, fmt.Errorf("put andon on the sessions' PATH: %w", err)
	}
	key, err := loadKey(w.machine.DataDir)
	if err != nil {
		return registration, err
	}
	w.offer.Proof = api.WorkerProof{Key: key, Life: rand.Text()}
	err = report.RetryPolicy.Do(ctx, isUnavailable, func() (err error) {
		registration, err = w.core.Register(ctx, w.describe(), &w.features.Live)
		return err
	})
	if err != nil {
		return registration, fmt.Errorf("register the worker: %w", err)
	}
	return registration, nil
}

// heartbeat tells the core that the worker is alive. It stops the worker if another process has replaced it.
func (w *Worker) heartbeat(ctx context.Context) {
	switch err := w.core.Heartbeat(ctx, w.reporter.Worker, w.describe()); {
	case err == nil:
		w.lifetime.Go(w.reporter.FlushUnsent)
	case api.HasCode(err, api.CodeStale):
		slog.Error("the worker has been replaced", "worker", w.ID)
		w.stop(err)
	case !isUnavailable(err):
		report.LogFailure(ctx, "send a heartbeat", err)
	}
}

func isUnavailable(err error) bool { return api.AsProblem(err).Status == http.StatusServiceUnavailable }

// describe returns what the worker can do right now.
func (w *Worker) describe() api.WorkerInfo {
	hostname, _ := os.Hostname()
	info := w.offer
	info.Name = cmp.Or(info.Name, hostname)
	info.DiskFull = disk.IsLowOnSpace(w.machine.DataDir)
	info.Runtimes, info.Capabilities = describeRuntimes(w.machine.Runtimes)
	info.Agents = append(info.Agents, describeAgents(w.machine)...)
	return info
}

// describeRuntimes returns all runtimes, and a capability for each runtime that can be used. The default runtime always
// gets its capability, even if it is not installed, so that the first start fails and says what to install.
func describeRuntimes(runtimes map[string]runtime.Runtime) (all []api.RuntimeInfo, capabilities []string) {
	for _, name := range slices.Sorted(maps.Keys(runtimes)) {
		info := api.RuntimeInfo{Name: name, Sandbox: runtime.IsIsolated(runtimes[name])}
		if err := runtimes[name].Check(); err != nil && name != api.DefaultRuntime {
			info.Missing = err.Error()
		} else {
			capabilities = append(capabilities, api.RuntimeCapability(name))
		}
		all = append(all, info)
	}
	return all, capabilities
}

func describeAgents(machine *session.Machine) (all []api.AgentInfo) {
	settings, _ := machine.Config() // If the config is broken, the next start of a session reports that.
	agents := machine.Agents.Configured(settings)
	for _, name := range slices.Sorted(maps.Keys(agents)) {
		program := agents[name]
		info := api.AgentInfo{Name: name, Protocol: program.Protocol, Capabilities: program.Capabilities, Asks: program.AsksApproval}
		if len(program.Command) > 0 {
			_, err := environ.FindProgram(program.Command[0], "/", machine.Environment(program.Env))
			info.Installed = err == nil
		}
		all = append(all, info)
	}
	return all
}
