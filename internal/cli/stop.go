package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
)

func (a *app) stopCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "stop ID...",
		Short:             "End sessions and all their processes; their worktrees stay",
		Args:              needsID,
		ValidArgsFunction: a.completeIDs,
		RunE: a.run(func(ctx context.Context, args []string) error {
			sessions, err := a.findAll(ctx, args)
			if err != nil {
				return err
			}
			return each(a, sessions, func(s api.Session) (api.Session, error) { return a.stop(ctx, s) }, statusText)
		}),
	}
}

func (a *app) stop(ctx context.Context, session api.Session) (api.Session, error) {
	if ended(session) {
		return session, nil
	}
	a.progress.show("stopping " + session.ID)
	session, err := a.core.Stop(ctx, session.ID)
	if err == nil && !ended(session) {
		err = errors.New("its worker is away, so it may still be running\nit will be stopped when the worker is back; `andon wait` waits for that")
	}
	return session, err
}
