package cli

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
)

func forgetCommand(a *app) *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:     "forget WORKER",
		Short:   "Remove a worker from the list, if it will not come back",
		Example: "  andon workers forget gpu-1",
		Args:    exactArgs(missingWorkerMessage),
		RunE: a.run(func(ctx context.Context, args []string) error {
			worker, err := findWorker(ctx, a, args[0])
			if err != nil {
				return err
			}
			forgotten, err := a.core.ForgetWorker(ctx, worker.ID, force)
			if err != nil {
				return err
			}
			if a.json {
				a.out.PrintJSON(forgotten)
			} else {
				a.out.Printf("%s", forgottenText(forgotten))
			}
			return nil
		}),
	}
	cmd.Flags().BoolVarP(&force, "force", "f", false, "also remove its sessions; their events stay, and their work stays on its disk")
	return cmd
}

func forgottenText(f api.WorkerForgotten) string {
	if f.Sessions == 0 {
		return f.Worker + "  forgotten"
	}
	return fmt.Sprintf("%s  forgotten, with %s", f.Worker, english.Plural(f.Sessions, "session", ""))
}
