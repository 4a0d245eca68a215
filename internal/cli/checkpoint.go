package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/cli/render"
)

func checkpointCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "checkpoint ID",
		Short: "Save a session's files now",
		Long: `Save a session's files now, and print the checkpoint's id. If nothing has
changed, print the id of the existing checkpoint.`,
		Example:           "  andon checkpoint 3f",
		Args:              exactArgs(missingSessionMessage),
		ValidArgsFunction: a.completeID,
		RunE: a.run(func(ctx context.Context, args []string) error {
			session, err := a.findSession(ctx, args[0])
			if err != nil {
				return err
			}
			a.out.ShowProgress("saving the files")
			checkpoint, err := a.core.Checkpoint(ctx, session.ID)
			if err != nil {
				return err
			}
			if a.json {
				a.out.PrintJSON(checkpoint)
				return nil
			}
			a.out.Printf("%s", checkpoint.ID)
			if checkpoint.ID == session.Checkpoint {
				a.out.Notef("nothing has changed since that checkpoint")
			}
			if len(checkpoint.LeftOut) > 0 {
				a.out.Notef("left out, as a nested repository, unreadable or over %d MiB: %s", api.MaxCheckpointFile>>20, render.Paths(checkpoint.LeftOut))
			}
			return nil
		}),
	}
}
