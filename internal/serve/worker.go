package serve

import (
	"context"
	"os"

	"github.com/andon/andon/internal/core"
	"github.com/andon/andon/internal/worker"
	"github.com/andon/andon/internal/worker/runtime"
)

// builtInWorker is the id of the worker that shares the core's process and data folder.
const builtInWorker = "local"

func (o Options) startWorker(ctx context.Context, c *core.Core) (*worker.Worker, error) {
	executable, err := os.Executable()
	if err != nil {
		return nil, err
	}
	host := runtime.Host{DataDir: o.DataDir, Executable: executable, Config: o.loadConfig}
	return worker.Start(ctx, c, worker.Options{ID: builtInWorker, Host: host, Runtimes: o.Runtimes(host), Config: o.loadConfig})
}
