package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/andon/andon/internal/plugins/rpc"
)

func rpcCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "rpc",
		Short: "Serve JSON-RPC 2.0 on stdin and stdout, framed as LSP is",
		Example: `  call='{"jsonrpc": "2.0", "id": 1, "method": "listSessions"}'
  printf 'Content-Length: %d\r\n\r\n%s' ${#call} "$call" | andon rpc`,
		Args: exactArgs(),
		RunE: a.run(func(ctx context.Context, _ []string) error {
			if err := a.connectForPlugin(ctx); err != nil {
				return err
			}
			return rpc.Serve(ctx, a.core, os.Stdin, os.Stdout)
		}),
	}
}
