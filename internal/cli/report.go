package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
)

func reportCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "report working|prompting|idle|done",
		Short: "Say what this session is doing",
		Long: `Report this session's status, so that it is no longer guessed. The status done
is like idle, and also says that the work is finished. It works while the core
is down.`,
		Example:   "  andon report working\n  make test && andon report done",
		ValidArgs: []string{string(api.Working), string(api.Prompting), string(api.Idle), api.ReportDone},
		Args:      oneOfValidArgs,
		RunE: a.run(func(ctx context.Context, args []string) error {
			_, err := client.CallDesk(ctx, api.DeskCall{Report: args[0]})
			return err
		}),
	}
}
