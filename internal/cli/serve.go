package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"regexp"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/serve"
)

const defaultListen = "127.0.0.1:7420"

// Secrets are passed in variables, because other users can read a command line.
const (
	databaseVariable      = "ANDON_DATABASE"
	operatorTokenVariable = "ANDON_OPERATOR_TOKEN"
)

func serveCommand(a *app, runtimes serve.Runtimes) *cobra.Command {
	options := serve.Options{Version: version(), Runtimes: runtimes}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the core and its worker in the foreground",
		Long: `Run the core and its worker in the foreground, until SIGINT or SIGTERM. Sessions
keep running after that.

Of several cores that share a PostgreSQL database, one leads and the others
stand by. Set ANDON_OPERATOR_TOKEN to give them all the same operator token.`,
		Example: `  andon serve
  andon serve --listen :7420 --tls-cert cert.pem --tls-key key.pem`,
		Args: exactArgs(),
	}
	addListenFlag(cmd, &options.Listen)
	flags := cmd.Flags()
	flags.BoolVar(&options.NoWorker, "no-worker", false, "run the core alone; sessions wait for an andon worker")
	flags.BoolVar(&options.NoUI, "no-ui", false, "serve the API alone")
	flags.StringVar(&options.UIDir, "ui", "", "serve the workspace from this `folder`")
	flags.StringVar(&options.Database, "database", "", "PostgreSQL `URL` (default $"+databaseVariable+", or SQLite in the data folder)")
	flags.StringVar(&options.TLSCert, "tls-cert", "", "serve TLS with the certificate chain in this `file`")
	flags.StringVar(&options.TLSKey, "tls-key", "", "the `file` of the certificate's key")
	flags.BoolVar(&options.BehindProxy, "behind-proxy", false, "listen off loopback without TLS, which a proxy in front provides")
	flags.StringVar(&options.PublicURL, "url", "", "the `URL` at which browsers and workers reach the core")
	cmd.MarkFlagsMutuallyExclusive("no-ui", "ui")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	logs := addLogFlags(cmd)
	cmd.RunE = a.run(func(ctx context.Context, _ []string) error {
		if err := cmp.Or(setUpLogs(logs), consumeSecrets(&options)); err != nil {
			return err
		}
		return runServe(ctx, a, options)
	})
	return cmd
}

// consumeSecrets reads the secret variables into options and then unsets them, so that no session or command
// inherits them.
func consumeSecrets(options *serve.Options) error {
	options.Database = cmp.Or(options.Database, os.Getenv(databaseVariable))
	options.OperatorToken = os.Getenv(operatorTokenVariable)
	postgresURL := regexp.MustCompile(`^postgres(ql)?://`)
	longToken := regexp.MustCompile(`^[A-Za-z0-9._~+/=-]{26,200}$`)
	switch {
	case options.Database != "" && !postgresURL.MatchString(options.Database):
		return api.Invalid(codeBadVariable, "the database is not a PostgreSQL URL").
			WithHint("write it like postgres://andon@db.example.com/andon, or leave it out for SQLite")
	case options.OperatorToken != "" && !longToken.MatchString(options.OperatorToken):
		return api.Invalid(codeBadVariable, "%s is too short, or has a space or another character that a token can't", operatorTokenVariable).
			WithHint("make one with `openssl rand -hex 24`")
	}
	return errors.Join(os.Unsetenv(databaseVariable), os.Unsetenv(operatorTokenVariable))
}

func runServe(ctx context.Context, a *app, options serve.Options) error {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second Ctrl-C then kills the process at once.

	options.DataDir = a.dataDir()
	options.ConfigFile, options.ConfigRequired = a.configFile()
	options.Listen = listenAddress(options.Listen)
	options.Ready = func(url, link string) { printAddress(a, address{URL: url, Link: link}) }
	return serve.Run(ctx, options)
}
