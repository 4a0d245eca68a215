package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
	"github.com/andon/andon/internal/cli/render"
	"github.com/andon/andon/internal/cli/resolve"
	"github.com/andon/andon/internal/lib/retry"
)

// drainPollInterval is how often drain --wait looks. A worker's load is not in the log.
const drainPollInterval = 500 * time.Millisecond

func workersCommand(a *app) *cobra.Command {
	cmd := withListSubcommand(&cobra.Command{
		Use:     "workers",
		Short:   "List the workers, or drain or forget one",
		Example: "  andon workers\n  andon workers drain gpu-1 --wait",
		RunE:    a.run(func(ctx context.Context, _ []string) error { return listWorkers(ctx, a) }),
	}, "List the workers")
	var wait bool
	drain := &cobra.Command{
		Use:     "drain WORKER",
		Short:   "Let a worker's sessions finish, and give it no new ones",
		Example: "  andon workers drain gpu-1 --wait",
		Args:    exactly(needWorker),
		RunE:    a.run(func(ctx context.Context, args []string) error { return setDraining(ctx, a, args[0], true, wait) }),
	}
	drain.Flags().BoolVar(&wait, "wait", false, "wait until its last session has ended")
	cmd.AddCommand(drain, &cobra.Command{
		Use:     "undrain WORKER",
		Short:   "Let a drained worker take sessions again",
		Example: "  andon workers undrain gpu-1",
		Args:    exactly(needWorker),
		RunE:    a.run(func(ctx context.Context, args []string) error { return setDraining(ctx, a, args[0], false, false) }),
	}, forgetCommand(a))
	return cmd
}

func fetchWorkers(ctx context.Context, a *app) ([]api.Worker, error) {
	if err := a.connect(); err != nil {
		return nil, err
	}
	return a.core.Workers(ctx)
}

func listWorkers(ctx context.Context, a *app) error {
	workers, err := fetchWorkers(ctx, a)
	switch {
	case err != nil:
		return err
	case a.json:
		a.out.PrintJSON(workers)
	case len(workers) == 0:
		a.out.Notef("no workers\nstart one with `andon worker --core URL`")
	default:
		a.out.PrintTable(render.WorkerTable(workers))
	}
	return nil
}

func setDraining(ctx context.Context, a *app, name string, draining, wait bool) error {
	worker, err := findWorker(ctx, a, name)
	if err == nil {
		worker, err = a.core.Drain(ctx, worker.ID, draining)
	}
	if wait && err == nil {
		a.out.ShowProgress("waiting for its sessions to end; an idle one ends only with `andon stop`")
	}
	for id := worker.ID; wait && err == nil && worker.Sessions > 0 && retry.Sleep(ctx, drainPollInterval); {
		worker, err = client.Retry(ctx, func() (api.Worker, error) { return findWorker(ctx, a, id) })
	}
	switch {
	case err != nil:
	case a.json:
		a.out.PrintJSON(worker)
	default:
		a.out.Printf("%s  %s  sessions: %s", worker.ID, render.WorkerState(worker), render.WorkerLoad(worker))
	}
	return err
}

func findWorker(ctx context.Context, a *app, name string) (api.Worker, error) {
	workers, err := fetchWorkers(ctx, a)
	if err != nil {
		return api.Worker{}, err
	}
	return resolve.Worker(workers, name)
}
