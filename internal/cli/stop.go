package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/cli/render"
)

func stopCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:               "stop ID...",
		Short:             "End sessions and all their processes; their worktrees stay",
		Example:           "  andon stop 3f 8k",
		Args:              requiredArgs(missingSessionMessage),
		ValidArgsFunction: a.completeIDs,
		RunE: a.run(func(ctx context.Context, args []string) error {
			sessions, err := a.findSessions(ctx, args)
			if err != nil {
				return err
			}
			// Stop them concurrently, because a program that ignores its signals takes seconds to end.
			stopped := startAll(sessions, func(s api.Session) (api.Session, error) { return stopSession(ctx, a, s.ID) })
			return forEachSession(a, sessions, func(s api.Session) (api.Session, error) {
				a.out.ShowProgress("stopping " + s.ID)
				return stopped(s)
			}, render.Status)
		}),
	}
}

func stopSession(ctx context.Context, a *app, id string) (api.Session, error) {
	session, err := a.core.Stop(ctx, id)
	switch {
	case api.HasCode(err, api.CodeSessionEnded): // It has already ended, which counts as success.
		snapshot, err := a.core.Snapshot(ctx, id)
		return snapshot.Session, err
	case err == nil && !isEnded(session):
		return session, api.Failure(api.CodeWorkerUnreachable, "its worker has not answered, so it may still be running").
			WithHint("the stop stays queued until the worker is back; %s says whether it has ended", a.commandHint("show", id))
	}
	return session, err
}
