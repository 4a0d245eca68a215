package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
)

// drainPoll is how often drain --wait looks. A worker's load is not in the log.
const drainPoll = 500 * time.Millisecond

func (a *app) workersCommand() *cobra.Command {
	cmd := listing(&cobra.Command{
		Use:     "workers",
		Short:   "List the workers, or drain or forget one",
		Example: "  andon workers\n  andon workers drain gpu-1 --wait",
		RunE:    a.run(func(ctx context.Context, _ []string) error { return a.listWorkers(ctx) }),
	}, "List the workers")
	var wait bool
	drain := &cobra.Command{
		Use:     "drain WORKER",
		Short:   "Let a worker's sessions finish, and give it no new ones",
		Example: "  andon workers drain gpu-1 --wait",
		Args:    exactly(aWorker),
		RunE:    a.run(func(ctx context.Context, args []string) error { return a.drain(ctx, args[0], true, wait) }),
	}
	drain.Flags().BoolVar(&wait, "wait", false, "wait until its last session has ended")
	cmd.AddCommand(drain, &cobra.Command{
		Use:     "undrain WORKER",
		Short:   "Let a drained worker take sessions again",
		Example: "  andon workers undrain gpu-1",
		Args:    exactly(aWorker),
		RunE:    a.run(func(ctx context.Context, args []string) error { return a.drain(ctx, args[0], false, false) }),
	}, a.forgetCommand())
	return cmd
}

func (a *app) workers(ctx context.Context) ([]api.Worker, error) {
	if err := a.connect(); err != nil {
		return nil, err
	}
	return a.core.Workers(ctx)
}

func (a *app) listWorkers(ctx context.Context) error {
	workers, err := a.workers(ctx)
	switch {
	case err != nil:
		return err
	case a.json:
		a.printJSON(workers)
	case len(workers) == 0:
		a.notef("no workers\nstart one with `andon worker --core URL`")
	default:
		a.printTable(workerTable(workers))
	}
	return nil
}

func workerTable(workers []api.Worker) table {
	t := table{fit: true}
	t.add("ID", "NAME", "STATE", "SESSIONS", "LABELS", "RUNTIMES", "AGENTS")
	for _, w := range workers {
		var runtimes, agents []string
		for _, runtime := range w.Runtimes {
			if runtime.Missing == "" {
				runtimes = append(runtimes, runtime.Name)
			}
		}
		for _, agent := range w.Agents {
			if agent.Installed {
				agents = append(agents, agent.Name)
			}
		}
		t.add(w.ID, w.Name, workerStateText(w), loadText(w), labelsText(w.Labels), strings.Join(runtimes, " "), strings.Join(agents, " "))
	}
	t.dropEmptyColumns()
	return t
}

func workerStateText(w api.Worker) string {
	switch {
	case !w.Online && w.Draining:
		return "offline, draining"
	case !w.Online:
		return "offline"
	case w.Draining && w.Sessions == 0:
		return "drained"
	case w.Draining:
		return "draining"
	}
	return "online"
}

func loadText(w api.Worker) string {
	if w.Capacity == 0 {
		return strconv.Itoa(w.Sessions)
	}
	return fmt.Sprintf("%d/%d", w.Sessions, w.Capacity)
}

func labelsText(labels map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		pairs = append(pairs, name+"="+labels[name])
	}
	return strings.Join(pairs, " ")
}

func parseLabels(pairs []string) (map[string]string, error) {
	labels := map[string]string{}
	for _, pair := range pairs {
		name, value, found := strings.Cut(pair, "=")
		if _, twice := labels[name]; !found || twice {
			return nil, usageError(fmt.Sprintf("--label %s: write each label once, as NAME=VALUE", pair))
		}
		labels[name] = value
	}
	return labels, nil
}

// findWorker takes an id, or else a name, or else the start of an id.
func (a *app) findWorker(ctx context.Context, name string) (api.Worker, error) {
	workers, err := a.workers(ctx)
	if err != nil {
		return api.Worker{}, err
	}
	for _, matches := range []func(api.Worker) bool{
		func(w api.Worker) bool { return w.ID == name },
		func(w api.Worker) bool { return w.Name == name },
		func(w api.Worker) bool { return strings.HasPrefix(w.ID, name) },
	} {
		switch found := slices.DeleteFunc(slices.Clone(workers), func(w api.Worker) bool { return !matches(w) }); {
		case len(found) == 1:
			return found[0], nil
		case len(found) > 1:
			var ids []string
			for _, w := range found {
				ids = append(ids, w.ID)
			}
			return api.Worker{}, fmt.Errorf("%q could be %d workers\ngive one's id: %s", name, len(ids), someOf(ids))
		}
	}
	return api.Worker{}, fmt.Errorf("there is no worker %q\n`andon workers` lists them", name)
}

func (a *app) drain(ctx context.Context, name string, draining, wait bool) error {
	worker, err := a.findWorker(ctx, name)
	if err == nil {
		worker, err = a.core.Drain(ctx, worker.ID, draining)
	}
	if wait && err == nil {
		a.progress.show("waiting for its sessions to end; an idle one ends only with `andon stop`")
	}
	for id := worker.ID; wait && err == nil && worker.Sessions > 0 && sleep(ctx, drainPoll); {
		worker, err = client.Retry(ctx, func() (api.Worker, error) { return a.findWorker(ctx, id) })
	}
	switch {
	case err != nil:
	case a.json:
		a.printJSON(worker)
	default:
		a.printf("%s  %s  sessions: %s", worker.ID, workerStateText(worker), loadText(worker))
	}
	return err
}
