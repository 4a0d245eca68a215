package cli

import (
	"context"
	"errors"
	"os"
	"os/exec"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
	"github.com/andon/andon/internal/cli/background"
	"github.com/andon/andon/internal/cli/render"
	"github.com/andon/andon/internal/cli/service"
	"github.com/andon/andon/internal/serve"
)

func serviceCommand(a *app) *cobra.Command {
	var listen string
	install := &cobra.Command{
		Use:   "install",
		Short: "Run the core as a service, now and at each login",
		Long: `Run the core as a systemd or launchd service, now and at each login. It replaces
a core that is running, and sessions keep running. The service records this
binary's path, this shell's PATH, and --data, --config and --listen. To change
one of them, install it again. Other variables come from your login shell.`,
		Example: "  andon service install\n  andon service install --listen 127.0.0.1:8000",
		Args:    exactArgs(),
		RunE:    a.run(func(ctx context.Context, _ []string) error { return installService(ctx, a, listen) }),
	}
	addListenFlag(install, &listen)
	cmd := &cobra.Command{
		Use:     "service",
		Short:   "Have systemd or launchd keep the core running",
		Example: "  andon service install\n  andon service remove",
		Args:    exactArgs(),
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(install, &cobra.Command{
		Use:     "remove",
		Aliases: []string{"uninstall"},
		Short:   "Stop and remove the service; sessions keep running",
		Example: "  andon service remove",
		Args:    exactArgs(),
		RunE:    a.run(func(ctx context.Context, _ []string) error { return removeService(ctx, a) }),
	})
	return cmd
}

func serviceManager(ctx context.Context, a *app) (service.Manager, error) {
	if err := a.connect(); err != nil {
		return service.Manager{}, err
	}
	if coreIsRemote() {
		return service.Manager{}, api.Failure(codeServiceFailed, "a service is for this machine's own core, and %s names another", client.URLVariable).
			WithHint("run this in a terminal of your own, without it")
	}
	manager, err := service.Find(ctx)
	if err != nil {
		return manager, api.Failure(codeServiceFailed, "%w", err).
			WithHint("without one, %s starts the core in the background", a.commandHint())
	}
	return manager, nil
}

func installService(ctx context.Context, a *app, listen string) error {
	manager, err := serviceManager(ctx, a)
	if err != nil {
		return err
	}
	// Check the config now, because the service could report a mistake only in its log.
	if _, err := serve.LoadConfig(a.configFile()); err != nil {
		return err
	}
	// Unlike os.Executable, LookPath does not resolve a symlink. A package manager points that symlink at each new
	// version.
	self, err := exec.LookPath(os.Args[0])
	if err != nil {
		return err
	}
	argv := append([]string{absolutePath(self)}, a.serveArgs(listen)...)
	if home := os.Getenv("XDG_CONFIG_HOME"); home != "" {
		argv = append([]string{"XDG_CONFIG_HOME=" + home}, argv...)
	}
	if err := stopCore(ctx, a); err != nil && !errors.Is(err, client.ErrNoCore) {
		return err
	}
	a.out.ShowProgress("starting the service")
	if err := manager.Install(ctx, os.Getenv("PATH"), argv); err != nil {
		return api.Failure(codeServiceFailed, "can't install the service: %w", err).
			WithHint("until then, %s starts the core", a.commandHint())
	}
	info, err := background.Await(ctx, a.core, nil, manager.Logs)
	if err != nil {
		return err
	}
	if a.json {
		a.out.PrintJSON(map[string]string{"url": info.URL, "unit": manager.File})
	} else {
		a.out.Printf("Andon is running at %s, from %s", info.URL, render.Path(manager.File))
	}
	return nil
}

func removeService(ctx context.Context, a *app) error {
	manager, err := serviceManager(ctx, a)
	if err != nil {
		return err
	}
	removed, err := manager.Remove(ctx)
	if err != nil {
		return err
	}
	switch {
	case a.json:
		a.out.PrintJSON(map[string]bool{"removed": removed})
	case removed:
		a.out.Printf("The service is removed. Sessions go on, and `andon` starts the core.")
	default:
		a.out.Printf("There was no service.")
	}
	return nil
}
