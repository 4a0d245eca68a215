package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
	"github.com/andon/andon/internal/cli/render"
	"github.com/andon/andon/internal/cli/resolve"
)

func raceShowCommand(a *app) *cobra.Command {
	var wait bool
	cmd := &cobra.Command{
		Use:     "show RACE",
		Short:   "Print a race's ranking",
		Example: "  andon race show r3 --wait",
		Args:    exactArgs(missingRaceMessage),
		RunE: a.run(func(ctx context.Context, args []string) error {
			race, err := findRace(ctx, a, args[0])
			if err != nil {
				return err
			}
			if wait {
				return awaitRace(ctx, a, race.ID)
			}
			printRace(a, race)
			return nil
		}),
	}
	cmd.Flags().BoolVar(&wait, "wait", false, "wait until the race is done")
	return cmd
}

// topEntrant returns the entrant that is ranked first, or nil if no entrant has a rank.
func topEntrant(race api.Race) *api.Entry {
	for _, entry := range race.Entries {
		if entry.Rank != nil && *entry.Rank == 1 {
			return &entry
		}
	}
	return nil
}

func printRace(a *app, race api.Race) {
	if a.json {
		a.out.PrintJSON(race)
		return
	}
	a.out.PrintTable(render.RankingTable(race))
	if first := topEntrant(race); first != nil && race.Winner == "" {
		a.out.Notef("to see its work: andon diff %[1]s\nto land it: andon race pick %[2]s %[1]s", first.SessionID, race.ID)
	}
}

func findRace(ctx context.Context, a *app, name string) (api.Race, error) {
	races, err := fetchRaces(ctx, a)
	if err != nil {
		return api.Race{}, err
	}
	return resolve.Race(races, name)
}

// raceEventTypes are the events that may change a race's ranking.
var raceEventTypes = []string{"race", "check", "session.ended", "turn.finished", "work.finished", "escalation"}

// awaitRace waits until the race is done, and prints the ranking. It fails if there is no entrant to pick.
func awaitRace(ctx context.Context, a *app, id string) error {
	printed := map[string]bool{}
	for {
		// Get the cursor first, so that no event is missed between reading the race and subscribing.
		page, err := client.Retry(ctx, func() (api.SessionPage, error) { return a.core.SessionPage(ctx, "", 1) })
		if err != nil {
			return err
		}
		race, err := client.Retry(ctx, func() (api.Race, error) { return a.core.Race(ctx, id) })
		if err != nil {
			return err
		}
		if race.State == api.RaceDone {
			printRace(a, race)
			if topEntrant(race) == nil {
				return api.Failure(api.CodeNothingChanged, "no entrant finished with any changes").
					WithHint("`andon logs %s` shows what one did", race.Entries[0].SessionID)
			}
			return nil
		}
		printRaceProgress(ctx, a, race, printed)
		if err := awaitRaceEvent(ctx, a, race, page.Cursor); err != nil {
			return err
		}
	}
}

func awaitRaceEvent(ctx context.Context, a *app, race api.Race, cursor string) error {
	// No event marks the race's deadline, and the core's clock may differ, so stop waiting from time to time.
	waiting, cancel := context.WithTimeout(ctx, max(time.Second, min(time.Minute, time.Until(race.Deadline))))
	defer cancel()
	for event, err := range a.core.Subscribe(waiting, api.EventQuery{Cursor: cursor, Types: raceEventTypes}) {
		if err != nil && waiting.Err() == nil {
			return err
		}
		if slices.ContainsFunc(race.Entries, func(e api.Entry) bool { return e.SessionID == event.SessionID }) {
			break
		}
	}
	return ctx.Err()
}

// printRaceProgress prints each result and each open escalation that is not in printed yet, and adds it there.
func printRaceProgress(ctx context.Context, a *app, race api.Race, printed map[string]bool) {
	printOnce := func(note string) {
		if !printed[note] {
			printed[note] = true
			a.out.Notef("%s", note)
		}
	}
	var awaited []string
	for _, entry := range race.Entries {
		if entry.State != api.EntryRunning && entry.State != api.EntryChecking {
			printOnce(fmt.Sprintf("%s %s: %s", entry.SessionID, entry.Name, render.EntryResult(entry)))
			continue
		}
		awaited = append(awaited, entry.SessionID+" "+entry.Name)
		snapshot, _ := a.core.Snapshot(ctx, entry.SessionID) // If this fails, the next round tries again.
		for _, e := range snapshot.Escalations {
			if e.State == api.EscalationOpen {
				printOnce(fmt.Sprintf("%s %s needs you: %s\n%s", entry.SessionID, entry.Name, render.Request(e.Request), render.EscalationHint(e)))
			}
		}
	}
	a.out.ShowProgress("waiting for " + strings.Join(awaited, ", "))
}
