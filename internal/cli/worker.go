package cli

import (
	"cmp"
	"context"
	"crypto/x509"
	"net"
	"net/url"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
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
		Long: `Run sessions for a core on another machine, in the foreground. The worker opens
no port: it connects to the core with the token in ANDON_TOKEN. Ctrl-C stops the
worker, and sessions keep running.`,
		Example: `  ANDON_TOKEN=$token andon worker --core https://andon.example.com --label gpu=yes --capacity 8`,
		Args:    exactArgs(),
		RunE:    a.run(func(ctx context.Context, _ []string) error { return runWorker(ctx, a, f, runtimes) }),
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&f.cores, "core", nil, "the core's `URL`; repeat it for each standby core")
	flags.StringVar(&f.name, "name", "", "its `name` in lists (default the host name)")
	flags.StringArrayVar(&f.labels, "label", nil, "offer the label `NAME=VALUE` (repeatable)")
	flags.IntVar(&f.capacity, "capacity", 0, "the most `sessions` to run at once (default no limit)")
	flags.StringVar(&f.ca, "ca", "", "also trust the certificates in this PEM `file` (default $"+client.CAVariable+")")
	flags.BoolVar(&f.plainHTTP, "plain-http", false, "allow an http:// core that is not on loopback, on a network that you trust with the token")
	f.logs = addLogFlags(cmd)
	return cmd
}

func runWorker(ctx context.Context, a *app, f workerFlags, runtimes serve.Runtimes) (err error) {
	if err := setUpLogs(f.logs); err != nil {
		return err
	}
	options := serve.WorkerOptions{DataDir: a.dataDir(), Runtimes: runtimes}
	options.ConfigFile, options.ConfigRequired = a.configFile()
	options.Offer.Name = f.name
	options.Offer.Capacity = f.capacity
	options.Offer.Labels, err = parseLabels(f.labels)
	if err != nil {
		return err
	}
	if err := options.Offer.Check(); err != nil {
		return usageError("%w", err)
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
		return api.Invalid(codeBadVariable, "a worker needs a token in %s", client.TokenVariable).
			WithHint("make one on the core with `andon token create --role worker`")
	}
	// Unset it, so that no child process inherits it.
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
	context.AfterFunc(ctx, stop) // A second Ctrl-C then kills the process at once.
	return serve.RunWorker(ctx, options)
}

func coreURLs(given []string, plainHTTP bool) (urls []string, _ error) {
	for _, text := range given {
		u, err := url.Parse(text)
		if err != nil || !isBareURL(u) {
			return nil, usageError("--core takes a URL like https://andon.example.com, with no user, password or query")
		}
		if host := u.Hostname(); u.Scheme == "http" && !plainHTTP && host != "localhost" && !net.ParseIP(host).IsLoopback() {
			return nil, usageError("%s has no TLS, so the token and all that sessions do would cross the network in the clear", text).
				WithHint("use https, or pass --plain-http if that network is yours alone")
		}
		urls = append(urls, strings.TrimRight(text, "/"))
	}
	if len(urls) == 0 {
		return nil, usageError("name the core, like --core https://andon.example.com")
	}
	return urls, nil
}

// isBareURL reports whether u is an http or https URL with no user, query or fragment.
func isBareURL(u *url.URL) bool {
	isHTTP := u.Scheme == "http" || u.Scheme == "https"
	return isHTTP && u.Host != "" && u.User == nil && u.RawQuery == "" && u.Fragment == ""
}

// trustCA returns the certificates to trust. It also passes the file on to sessions, in which andon calls the core
// too.
func trustCA(file string) (*x509.CertPool, error) {
	if file == "" {
		return nil, nil
	}
	roots, err := client.Roots(file)
	if err != nil {
		return nil, err
	}
	return roots, os.Setenv(client.CAVariable, absolutePath(file))
}
