// Standin is a build of andon for tests, with two extra runtimes. Both are the tmux runtime with fewer
// capabilities: "polled" can't stream, and "readonly" accepts no input and no resize.
package main

import (
	"os"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/cli"
	"github.com/andon/andon/internal/serve"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/runtime/standin"
)

func main() {
	serve.RunSubprocessIfAsked()
	os.Exit(cli.Execute(func(host runtime.Host) map[string]runtime.Runtime {
		runtimes := serve.BuiltinRuntimes(host)
		runtimes["polled"] = standin.Without(runtimes[api.DefaultRuntime], api.CanStream)
		runtimes["readonly"] = standin.Without(runtimes[api.DefaultRuntime], api.CanInput, api.CanResize)
		return runtimes
	}))
}
