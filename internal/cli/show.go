package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/cli/render"
)

func showCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "show ID",
		Short: "Show a session, its git status and its messages",
		Long: `Show a session: what it waits for, its usage and settings, its bead, its
conflict forecast and landing, its git status and its messages.`,
		Example:           "  andon show 3f\n  andon show 3f --json | jq -r .session.worktree.path",
		Args:              exactArgs(missingSessionMessage),
		ValidArgsFunction: a.completeID,
		RunE:              a.run(func(ctx context.Context, args []string) error { return runShow(ctx, a, args[0]) }),
	}
}

func runShow(ctx context.Context, a *app, prefix string) error {
	session, err := a.findSession(ctx, prefix)
	if err != nil {
		return err
	}
	snapshot, err := a.core.Snapshot(ctx, session.ID)
	if err != nil {
		return err
	}
	if a.json {
		a.out.PrintJSON(snapshot)
		return nil
	}
	facts := render.SessionDetails(snapshot.Session)
	if snapshot.Session.Can(api.CanDiff) {
		// Show the rest even if the worktree or its worker is gone.
		if status, err := a.core.Status(ctx, session.ID); err != nil {
			facts.AddFact("git", strings.Split(err.Error(), "\n")...)
		} else {
			facts.AddFact("git", render.GitStatusLines(status)...)
			facts.AddFact("beads", render.BeadChangeLines(status.Beads)...)
		}
	}
	facts.AddFact("messages", render.MessageLines(snapshot.Messages)...)
	a.out.PrintTable(facts)
	return nil
}
