package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/andon/andon/internal/plugins/mcp"
)

func mcpCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Serve MCP on stdin and stdout, so that an agent can start and watch sessions",
		Long: `Serve MCP on stdin and stdout, so that an agent can start and watch sessions.
Inside a session it has that session's own token, and can start others only if
the session was made with --may-spawn. Outside a session it has the operator's
token.`,
		Example: "  claude mcp add andon -- andon mcp",
		Args:    exactArgs(),
		RunE: a.run(func(ctx context.Context, _ []string) error {
			if err := a.connectForPlugin(ctx); err != nil {
				return err
			}
			return mcp.Serve(ctx, a.core, version(), absolutePath("."))
		}),
	}
}
