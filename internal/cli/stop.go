package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
)

func (a *app) stopCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "stop ID...",
		Short:             "End sessions and all their processes; their worktrees stay",
		Example:           "  andon stop 3f 8k",
		Args:              atLeast(aSession),
		ValidArgsFunction: a.completeIDs,
		RunE: a.run(func(ctx context.Context, args []string) error {
			sessions, err := a.findAll(ctx, args)
			if err != nil {
				return err
			}
			// Side by side, since a program that ignores its signals takes seconds to end.
			stopped := together(sessions, func(s api.Session) (api.Session, error) { return a.stop(ctx, s.ID) })
			return each(a, sessions, func(s api.Session) (api.Session, error) {
				a.progress.show("stopping " + s.ID)
				return stopped(s)
			}, statusText)
		}),
	}
}

func (a *app) stop(ctx context.Context, id string) (api.Session, error) {
	session, err := a.core.Stop(ctx, id)
	switch {
	case api.HasCode(err, api.CodeSessionEnded): // which is what was asked for
		snapshot, err := a.core.Snapshot(ctx, id)
		return snapshot.Session, err
	case err == nil && !ended(session):
		return session, fmt.Errorf("its worker has not answered, so it may still be running\nthe stop stays queued until the worker is back; %s says whether it has ended", a.suggest("show", id))
	}
	return session, err
}
