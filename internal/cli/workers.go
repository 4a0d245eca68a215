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

// drainPollInterval is how often drain --wait checks the worker. No event reports a worker's load.
const drainPollInterval = 500 * time.Millisecond

type drainOptions struct{ draining, wait bool }

func workersCommand(a *app) *cobra.Command {
	cmd := withListSubcommand(&cobra.Command{
		Use:     "workers",
		Short:   "List the workers, or drain or forget one",
		Example: "  andon workers\n  andon workers drain gpu-1 --wait",
		RunE:    a.run(func(ctx context.Context, _ []string) error { return listWorkers(ctx, a) }),
	}, "List the workers")
	o := drainOptions{draining: true}
	drain := &cobra.Command{
		Use:     "drain WORKER",
		Short:   "Let a worker's sessions finish, and give it no new ones",
		Example: "  andon workers drain gpu-1 --wait",
		Args:    exactArgs(missingWorkerMessage),
		RunE:    a.run(func(ctx context.Context, args []string) error { return runDrain(ctx, a, args[0], o) }),
	}
	drain.Flags().BoolVar(&o.wait, "wait", false, "wait until its last session has ended")
	cmd.AddCommand(drain, &cobra.Command{
		Use:     "undrain WORKER",
		Short:   "Let a drained worker take sessions again",
		Example: "  andon workers undrain gpu-1",
		Args:    exactArgs(missingWorkerMessage),
		RunE: a.run(func(ctx context.Context, args []string) error {
			return runDrain(ctx, a, args[0], drainOptions{draining: false})
		}),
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
	if err != nil {
		return err
	}
	switch {
	case a.json:
		a.out.PrintJSON(workers)
	case len(workers) == 0:
		a.out.Notef("no workers\nstart one with `andon worker --core URL`")
	default:
		a.out.PrintTable(render.WorkerTable(workers))
	}
	return nil
}

func runDrain(ctx context.Context, a *app, name string, o drainOptions) error {
	worker, err := findWorker(ctx, a, name)
	if err != nil {
		return err
	}
	worker, err = a.core.Drain(ctx, worker.ID, o.draining)
	if err != nil {
		return err
	}
	if o.wait {
		worker, err = awaitDrained(ctx, a, worker)
		if err != nil {
			return err
		}
	}
	if a.json {
		a.out.PrintJSON(worker)
	} else {
		a.out.Printf("%s  %s  sessions: %s", worker.ID, render.WorkerState(worker), render.WorkerLoad(worker))
	}
	return nil
}

// awaitDrained returns the worker once it has no sessions.
func awaitDrained(ctx context.Context, a *app, worker api.Worker) (api.Worker, error) {
	a.out.ShowProgress("waiting for its sessions to end; an idle one ends only with `andon stop`")
	for worker.Sessions > 0 {
		if !retry.Sleep(ctx, drainPollInterval) {
			break
		}
		latest, err := client.Retry(ctx, func() (api.Worker, error) { return findWorker(ctx, a, worker.ID) })
		if err != nil {
			return worker, err
		}
		worker = latest
	}
	return worker, nil
}
func findWorker(ctx context.Context, a *app, name string) (api.Worker, error) {
	workers, err := fetchWorkers(ctx, a)
	if err != nil {
		return api.Worker{}, err
	}
	return resolve.Worker(workers, name)
}
