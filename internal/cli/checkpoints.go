package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/andon/andon/internal/cli/render"
)

func checkpointsCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "checkpoints ID",
		Short: "List a session's checkpoints",
		Long: `List a session's checkpoints, oldest first. A * marks the one that its files
were last saved as or rewound to.`,
		Example:           "  andon checkpoints 3f\n  andon diff 3f --from 1 --to 4",
		Args:              exactArgs(missingSessionMessage),
		ValidArgsFunction: a.completeID,
		RunE:              a.run(func(ctx context.Context, args []string) error { return listCheckpoints(ctx, a, args[0]) }),
	}
}

func listCheckpoints(ctx context.Context, a *app, prefix string) error {
	session, err := a.findSession(ctx, prefix)
	if err != nil {
		return err
	}
	checkpoints, err := a.core.Checkpoints(ctx, session.ID)
	if err != nil {
		return err
	}
	switch {
	case a.json:
		a.out.PrintJSON(checkpoints)
		return nil
	case len(checkpoints) == 0:
		a.out.Notef("the session has no checkpoints: it has not started, or does not run in a git repository")
		return nil
	}
	a.out.PrintTable(render.CheckpointTable(checkpoints, session.Checkpoint))
	return nil
}
