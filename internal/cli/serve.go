package cli

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/andon/andon/internal/serve"
)

const defaultListen = "127.0.0.1:7420"

func (a *app) serveCommand(runtimes serve.Runtimes) *cobra.Command {
	options := serve.Options{Version: version(), Runtimes: runtimes}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the core and its worker in the foreground",
		Long:  "Run the core and its worker in the foreground. Ctrl-C stops them; sessions go on.",
		Args:  cobra.NoArgs,
		RunE:  a.run(func(ctx context.Context, _ []string) error { return a.serve(ctx, options) }),
	}
	addListenFlag(cmd, &options.Listen)
	cmd.Flags().BoolVar(&options.NoWorker, "no-worker", false, "run the core alone; sessions stay queued")
	cmd.Flags().BoolVar(&options.NoUI, "no-ui", false, "serve the API alone")
	cmd.Flags().StringVar(&options.UIDir, "ui", "", "serve the workspace from this `folder`")
	cmd.MarkFlagsMutuallyExclusive("no-ui", "ui")
	return cmd
}

func (a *app) serve(ctx context.Context, options serve.Options) error {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C does not wait

	options.DataDir = a.dataDir()
	options.ConfigFile, options.ConfigRequired = a.configFile()
	options.Listen = listenAddress(options.Listen)
	options.Ready = func(url, link string) { a.printAddress(address{URL: url, Link: link}) }
	return serve.Run(ctx, options)
}

func addListenFlag(cmd *cobra.Command, listen *string) {
	cmd.Flags().StringVar(listen, "listen", "", "loopback `address` for the core; port 0 picks one (default $ANDON_LISTEN, or "+defaultListen+")")
}

func listenAddress(flag string) string {
	return cmp.Or(flag, os.Getenv("ANDON_LISTEN"), defaultListen)
}
