package cli

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"net"
	"net/url"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/andon/andon/client"
	"github.com/andon/andon/internal/serve"
)

type workerFlags struct {
	cores, labels []string
	name, ca      string
	capacity      int
	plainHTTP     bool
	logs          *logFlags
}

func workerCommand(a *app, runtimes serve.Runtimes) *cobra.Command {
	var f workerFlags
	cmd := &cobra.Command{
		Use:   "worker --core URL",
		Short: "Run sessions for a core on another machine",
		Long: `Run sessions for a core on another machine, in the foreground. It only dials out,
with the token in ` + client.TokenVariable + `. Ctrl-C stops it; sessions go on.`,
		Example: `  ANDON_TOKEN=$token andon worker --core https://andon.example.com --label gpu=yes --capacity 8`,
		Args:    exactly(),
		RunE:    a.run(func(ctx context.Context, _ []string) error { return runWorker(ctx, a, f, runtimes) }),
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&f.cores, "core", nil, "the core's `URL`; with standbys, each one's (repeatable)")
	flags.StringVar(&f.name, "name", "", "its `name` in lists (default the host's)")
	flags.StringArrayVar(&f.labels, "label", nil, "offer the label `NAME=VALUE` (repeatable)")
	flags.IntVar(&f.capacity, "capacity", 0, "the most `sessions` to run at once (default no limit)")
	flags.StringVar(&f.ca, "ca", "", "also trust the certificates in this PEM `file` (default $"+client.CAVariable+")")
	flags.BoolVar(&f.plainHTTP, "plain-http", false, "dial an http:// core off loopback, on a network that you trust with the token")
	f.logs = addLogFlags(cmd)
	return cmd
}

func runWorker(ctx context.Context, a *app, f workerFlags, runtimes serve.Runtimes) (err error) {
	if err := setUpLogs(f.logs); err != nil {
		return err
	}
	options := serve.WorkerOptions{DataDir: a.dataDir(), Runtimes: runtimes}
	options.ConfigFile, options.ConfigRequired = a.configFile()
	options.Offer.Name, options.Offer.Capacity = f.name, f.capacity
	options.Offer.Labels, err = parseLabels(f.labels)
	if err != nil {
		return err
	}
	if err := options.Offer.Check(); err != nil {
		return usageError(err.Error())
	}
	options.Cores.URLs, err = coreURLs(f.cores, f.plainHTTP)
	if err != nil {
		return err
	}
	options.Cores.Roots, err = trustCA(cmp.Or(f.ca, os.Getenv(client.CAVariable)))
	if err != nil {
		return err
	}
	options.Cores.Token = strings.TrimSpace(os.Getenv(client.TokenVariable))
	if options.Cores.Token == "" {
		return errors.New("a worker needs a token in " + client.TokenVariable + "\nmake one on the core with `andon token create --role worker`")
	}
	// No program that we start is to inherit it.
	if err := os.Unsetenv(client.TokenVariable); err != nil {
		return err
	}
	options.Ready = func(id string) {
		if a.json {
			a.out.PrintJSON(map[string]string{"id": id})
		} else {
			a.out.Printf("Working as %s", id)
		}
	}

	ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C does not wait
	return serve.RunWorker(ctx, options)
}

func coreURLs(given []string, plainHTTP bool) (urls []string, _ error) {
	for _, text := range given {
		u, err := url.Parse(text)
		if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
			return nil, usageError("--core takes a URL like https://andon.example.com, with no user, password or query")
		}
		if host := u.Hostname(); u.Scheme == "http" && !plainHTTP && host != "localhost" && !net.ParseIP(host).IsLoopback() {
			return nil, usageError(text + " has no TLS, so the token and all that sessions do would cross the network in the clear\n" +
				"use https, or pass --plain-http if that network is yours alone")
		}
		urls = append(urls, strings.TrimRight(text, "/"))
	}
	if len(urls) == 0 {
		return nil, usageError("name the core, like --core https://andon.example.com")
	}
	return urls, nil
}

// trustCA also passes the file on to the sessions, whose own andon calls the core.
func trustCA(file string) (*x509.CertPool, error) {
	if file == "" {
		return nil, nil
	}
	roots, err := client.Roots(file)
	if err != nil {
		return nil, err
	}
	return roots, os.Setenv(client.CAVariable, absolute(file))
}
