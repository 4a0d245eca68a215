package serve

import (
	"context"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/holder"
	"github.com/andon/andon/internal/sandbox"
	"github.com/andon/andon/internal/sandbox/engine/docker"
	"github.com/andon/andon/internal/sandbox/engine/kubernetes"
	"github.com/andon/andon/internal/sandbox/engine/microvm"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/runtime/tmux"
)

var engines = map[string]sandbox.Maker{"docker": docker.New, "kubernetes": kubernetes.New, "microvm": microvm.New}

// Runtimes makes the runtimes of a worker, by name.
type Runtimes func(runtime.Host) map[string]runtime.Runtime

// BuiltinRuntimes are the runtimes that andon ships with.
func BuiltinRuntimes(host runtime.Host) map[string]runtime.Runtime {
	runtimes := map[string]runtime.Runtime{api.DefaultRuntime: tmux.New(host)}
	for name, engine := range engines {
		runtimes[name] = sandbox.New(name, engine, host)
	}
	return runtimes
}

// PlayPartIfAsked turns this process into a holder, a bridge or a guest, if a runtime
// started it as one. Then it does not return.
func PlayPartIfAsked() {
	microvm.RunIfInit()
	holder.RunIfAsked(builtinAgents()...)
	sandbox.RunIfAsked(engines)
}

// ProbeSandboxes asks each engine on this machine whether it could run a session, and gives why not, by name.
func ProbeSandboxes(ctx context.Context, settings config.Runtimes) map[string]error {
	problems := map[string]error{}
	for name, makeEngine := range engines {
		engine := makeEngine(settings)
		problems[name] = engine.Check()
		if problems[name] == nil {
			problems[name] = engine.Probe(ctx)
		}
	}
	return problems
}

// LoadConfig is config.Load for a file that may configure the built-in engines.
func LoadConfig(path string, required bool) (config.Config, error) {
	return config.Load(path, required)
}

// ParseConfig is config.Parse for a file that may configure the built-in engines.
func ParseConfig(file string, data []byte) (config.Config, error) { return config.Parse(file, data) }
