package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
)

func racePickCommand(a *app) *cobra.Command {
	var request api.NewLanding
	cmd := &cobra.Command{
		Use:     "pick RACE ID",
		Short:   "Land one entrant's work, and stop the others",
		Long:    "Land one entrant's work as andon land does, and stop the others. Their worktrees stay.",
		Example: "  andon race pick r3 8k",
		Args:    exactArgs(missingRaceMessage, "name the entrant by its session's id; `andon race show RACE` lists them"),
		RunE:    a.run(func(ctx context.Context, args []string) error { return runPick(ctx, a, args[0], args[1], request) }),
	}
	addLandingFlags(cmd, &request)
	return cmd
}

func runPick(ctx context.Context, a *app, racePrefix, prefix string, request api.NewLanding) error {
	race, err := findRace(ctx, a, racePrefix)
	if err != nil {
		return err
	}
	return landAndWait(ctx, a, prefix, func(ctx context.Context, id string) (api.Landing, error) {
		picked, err := a.core.Pick(ctx, race.ID, api.Pick{SessionID: id, NewLanding: request})
		for _, entry := range picked.Entries {
			if entry.SessionID == id && entry.Landing != nil {
				return *entry.Landing, nil
			}
		}
		if err != nil {
			return api.Landing{}, err
		}
		return api.Landing{}, api.Failure(codeLandingFailed, "the core did not say that it would land").
			WithHint("check with `andon race show %s`", race.ID)
	})
}
