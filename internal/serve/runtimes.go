package serve

import (
	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/runtime/tmux"
)

// Runtimes makes the runtimes of a worker, by name.
type Runtimes func(runtime.Host) map[string]runtime.Runtime

// BuiltinRuntimes are the runtimes that andon ships with.
func BuiltinRuntimes(host runtime.Host) map[string]runtime.Runtime {
	return map[string]runtime.Runtime{api.DefaultRuntime: tmux.New(host)}
}
