package cli

import (
	"context"
	"crypto/rand"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
	"github.com/andon/andon/internal/cli/render"
)

func rewindCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "rewind ID CHECKPOINT",
		Short: "Restore a session's files, and Pi's conversation, from a checkpoint",
		Long: `Restore a session's files from a checkpoint, named by its number or id. The
conversation is restored too if the agent supports that, as Pi does. The branch
keeps its commits, unless the session merged, rebased or landed after the
checkpoint: then it is reset too. A checkpoint is made first, and the command
that undoes the rewind is printed.`,
		Example:           "  andon checkpoints 3f\n  andon rewind 3f 2",
		Args:              exactArgs(missingSessionMessage, "name a checkpoint; `andon checkpoints ID` lists them"),
		ValidArgsFunction: a.completeID,
		RunE:              a.run(func(ctx context.Context, args []string) error { return runRewind(ctx, a, args[0], args[1]) }),
	}
}

func runRewind(ctx context.Context, a *app, prefix, checkpoint string) error {
	session, err := a.findSession(ctx, prefix)
	if err != nil {
		return err
	}
	filesOnly := !session.Can(api.CanHistory)
	if filesOnly && !session.IsPlain() {
		a.out.Notef("%s can't take its conversation back, so only the files will go back\n"+
			"`andon fork %s --at %s` starts an agent that knows nothing of what came after", session.Agent, session.ID, checkpoint)
	}
	a.out.ShowProgress("rewinding")
	idempotent := client.WithNonce(ctx, rand.Text())
	rewound, err := client.Retry(ctx, func() (api.Rewound, error) { return a.core.Rewind(idempotent, session.ID, checkpoint) })
	if err != nil {
		return err
	}
	if a.json {
		a.out.PrintJSON(rewound)
		return nil
	}
	a.out.Printf("%s  %s", session.ID, render.Rewound(rewound))
	if !filesOnly {
		a.out.Notef("%s", rewound.Notice)
	}
	if len(rewound.Kept) > 0 {
		a.out.Notef("left as they are, because no checkpoint holds them: %s", render.Paths(rewound.Kept))
	}
	a.out.Notef("to undo it: andon rewind %s %s", session.ID, rewound.Undo)
	return nil
}
