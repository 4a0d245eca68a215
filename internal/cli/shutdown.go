package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
	"github.com/andon/andon/internal/lib/process"
	"github.com/andon/andon/internal/lib/retry"
)

const (
	shutdownTimeout      = 30 * time.Second
	shutdownPollInterval = 20 * time.Millisecond
)

func shutdownCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "shutdown",
		Short:   "Stop the core; sessions keep running",
		Long:    `Stop the core, and wait until it has exited. Sessions keep running.`,
		Example: "  andon shutdown && andon    # restart it, as after an upgrade",
		Args:    exactArgs(),
		RunE: a.run(func(ctx context.Context, _ []string) error {
			err := stopCore(ctx, a)
			wasRunning := !errors.Is(err, client.ErrNoCore)
			switch {
			case err != nil && wasRunning:
				return err
			case a.json:
				a.out.PrintJSON(map[string]bool{"was_running": wasRunning})
			case wasRunning:
				a.out.Printf("The core has stopped. Sessions go on.")
			default:
				a.out.Printf("The core was not running.")
			}
			return nil
		}),
	}
}

func stopCore(ctx context.Context, a *app) error {
	if err := a.connect(); err != nil {
		return err
	}
	core, err := a.core.Core()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, shutdownTimeout)
	defer cancel()
	a.out.ShowProgress("stopping the core")
	err = a.core.Shutdown(ctx)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() != nil {
		return stuckCoreError(core.PID)
	}
	if err != nil {
		return err
	}
	for !coreHasExited(ctx, a, core.PID) {
		if !retry.Sleep(ctx, shutdownPollInterval) {
			return stuckCoreError(core.PID)
		}
	}
	return nil
}

// stuckCoreError returns the error for a core that did not answer a request to shut down, or answered but did not
// exit.
func stuckCoreError(pid int) error {
	how := "on its machine"
	if !coreIsRemote() && process.Alive(pid) {
		how = fmt.Sprintf("with `kill -9 %d`", pid)
	}
	return api.Failure(codeCoreStuck, "the core is still there after %s", shutdownTimeout).
		WithHint("it is safe to kill it %s: sessions go on", how)
}

// coreHasExited reports whether a core that was asked to shut down is gone. For a local core it checks the process,
// because the core closes its port before it releases the data folder. For a remote core it checks that the URL no
// longer answers "shutting down", because another core may then answer at the same URL.
func coreHasExited(ctx context.Context, a *app, pid int) bool {
	if coreIsRemote() {
		return !api.HasCode(a.core.Ready(ctx), api.CodeShuttingDown) && ctx.Err() == nil
	}
	return !process.Alive(pid)
}
