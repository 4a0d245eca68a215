package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
)

func (a *app) cancelCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "cancel ID...",
		Short:             "Interrupt sessions' current turns, and drop their queued messages",
		Example:           "  andon cancel 3f",
		Args:              atLeast(aSession),
		ValidArgsFunction: a.completeIDs,
		RunE: a.run(func(ctx context.Context, args []string) error {
			sessions, err := a.findAll(ctx, args)
			if err != nil {
				return err
			}
			return each(a, sessions,
				func(s api.Session) (api.Session, error) { return a.core.Cancel(ctx, s.ID) },
				func(api.Session) string { return "cancelled" })
		}),
	}
}
