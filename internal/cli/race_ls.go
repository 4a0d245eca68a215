package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/cli/render"
)

func raceListCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "ls",
		Aliases: []string{"list"},
		Short:   "List the races",
		Example: "  andon race ls",
		Args:    exactArgs(),
		RunE: a.run(func(ctx context.Context, _ []string) error {
			races, err := fetchRaces(ctx, a)
			if err != nil {
				return err
			}
			switch {
			case a.json:
				a.out.PrintJSON(races)
			case len(races) == 0:
				a.out.Notef("no races\n`andon race --help` shows how to start one")
			default:
				a.out.PrintTable(render.RaceTable(races))
			}
			return nil
		}),
	}
}

func fetchRaces(ctx context.Context, a *app) ([]api.Race, error) {
	if err := a.connect(); err != nil {
		return nil, err
	}
	return a.core.Races(ctx)
}
