package serve

import (
	"context"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/holder"
	"github.com/andon/andon/internal/sandbox"
	"github.com/andon/andon/internal/sandbox/engine"
	"github.com/andon/andon/internal/sandbox/engine/docker"
	"github.com/andon/andon/internal/sandbox/engine/kubernetes"
	"github.com/andon/andon/internal/sandbox/engine/microvm"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/runtime/tmux"
)

// engines lists the sandbox engines that andon ships with. To add an engine, add its definition here.
var engines = []*engine.Definition{
	&docker.Definition,
	&kubernetes.Definition,
	&microvm.Definition,
}

// Runtimes returns the runtimes of a worker, by name.
type Runtimes func(runtime.Host) map[string]runtime.Runtime

// BuiltinRuntimes returns the runtimes that andon ships with.
func BuiltinRuntimes(host runtime.Host) map[string]runtime.Runtime {
	runtimes := map[string]runtime.Runtime{api.DefaultRuntime: tmux.New(host)}
	for _, definition := range engines {
		runtimes[definition.Name] = sandbox.New(definition, host)
	}
	return runtimes
}

// configSchemas returns the tables that a config file may have under [runtimes].
func configSchemas() []config.RuntimeSchema {
	var schemas []config.RuntimeSchema
	for _, definition := range engines {
		schemas = append(schemas, definition.Schema())
	}
	return schemas
}

// LoadConfig is config.Load for a file that may configure the built-in engines.
func LoadConfig(path string, required bool) (config.Config, error) {
	return config.Load(path, required, configSchemas()...)
}

// ParseConfig is config.Parse for a file that may configure the built-in engines.
func ParseConfig(file string, data []byte) (config.Config, error) {
	return config.Parse(file, data, configSchemas()...)
}

// RunSubprocessIfAsked runs this process as one of a session's helper processes, if a runtime started it as one. In
// that case it does not return. The helpers are the holder, which runs the session's programs; the bridge, which
// keeps the connection to a sandbox; and the guest, which runs inside the sandbox.
func RunSubprocessIfAsked() {
	sandbox.RunIfAsked(engines...)
	holder.RunIfAsked(builtinAgents()...)
}

// ProbeSandboxes asks each engine whether it could run a session on this machine. The result maps each engine's name
// to the reason that it could not, or to nil if it could.
func ProbeSandboxes(ctx context.Context, settings config.Runtimes) map[string]error {
	problems := map[string]error{}
	for _, definition := range engines {
		sandboxes := definition.New(settings)
		err := sandboxes.Check()
		if err == nil {
			err = sandboxes.Probe(ctx)
		}
		problems[definition.Name] = err
	}
	return problems
}
