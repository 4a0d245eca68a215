package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/andon/andon/internal/cli/doctor"
	"github.com/andon/andon/internal/cli/render"
)

func doctorCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check that Andon has what it needs",
		Long: `Check git (2.38 or later), tmux (3.2 or later), the config, the data folder, the
core and the agents. Also look for bd, gh and each sandbox runtime, which are
optional. Exit with 1 if a line says fail.`,
		Example: "  andon doctor\n  andon doctor --config new.toml",
		Args:    exactArgs(),
		RunE:    a.run(func(ctx context.Context, _ []string) error { return runDoctor(ctx, a) }),
	}
}

func runDoctor(ctx context.Context, a *app) error {
	setup := doctor.Options{DataDir: a.dataDir(), Version: version(), StartCommand: a.commandHint(), VersionSwitchHint: a.versionSwitchHint()}
	setup.ConfigFile, setup.ConfigRequired = a.configFile()
	setup.ConnectErr = a.connect()
	setup.Core = a.core
	setup.Remote = coreIsRemote()
	checks := doctor.Run(ctx, setup)

	if a.json {
		a.out.PrintJSON(checks)
	} else {
		a.out.PrintTable(checkTable(checks))
	}
	if slices.ContainsFunc(checks, func(c doctor.Result) bool { return c.Verdict == doctor.Fail }) {
		return exitCode(exitFailure)
	}
	return nil
}

func checkTable(checks []doctor.Result) render.Table {
	var t render.Table
	for _, c := range checks {
		lines := strings.Split(c.Detail, "\n")
		t.Add(c.Verdict, c.Name, lines[0])
		for _, line := range lines[1:] {
			t.Add("", "", line)
		}
	}
	return t
}
