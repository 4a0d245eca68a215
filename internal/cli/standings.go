package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
)

func (a *app) raceListCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "ls",
		Aliases: []string{"list"},
		Short:   "List the races",
		Example: "  andon race ls",
		Args:    exactly(),
		RunE: a.run(func(ctx context.Context, _ []string) error {
			races, err := a.races(ctx)
			switch {
			case err != nil:
			case a.json:
				a.printJSON(races)
			case len(races) == 0:
				a.notef("no races\n`andon race --help` shows how to start one")
			default:
				t := table{fit: true}
				t.add("ID", "STATE", "ENTRANTS", "PICKED", "AGE", "TITLE")
				for _, r := range races {
					t.add(r.ID, string(r.State), strconv.Itoa(len(r.Entries)), r.Winner, ageText(time.Since(r.CreatedAt)), r.Title)
				}
				t.dropEmptyColumns()
				a.printTable(t)
			}
			return err
		}),
	}
}

func (a *app) raceShowCommand() *cobra.Command {
	var wait bool
	cmd := &cobra.Command{
		Use:     "show RACE",
		Short:   "Print a race's standings",
		Example: "  andon race show r3 --wait",
		Args:    exactly(aRace),
		RunE: a.run(func(ctx context.Context, args []string) error {
			race, err := a.findRace(ctx, args[0])
			if err != nil {
				return err
			}
			if wait {
				return a.awaitRace(ctx, race.ID)
			}
			a.printRace(race)
			return nil
		}),
	}
	cmd.Flags().BoolVar(&wait, "wait", false, "wait until the race is done")
	return cmd
}

func (a *app) racePickCommand() *cobra.Command {
	var request api.NewLanding
	cmd := &cobra.Command{
		Use:     "pick RACE ID",
		Short:   "Land one entrant's work, and stop the others",
		Long:    "Land one entrant's work as andon land does, and stop the others. Their worktrees stay.",
		Example: "  andon race pick r3 8k",
		Args:    exactly(aRace, "name the entrant by its session's id; `andon race show RACE` lists them"),
		RunE:    a.run(func(ctx context.Context, args []string) error { return a.pick(ctx, args[0], args[1], request) }),
	}
	addLandingFlags(cmd, &request)
	return cmd
}

func (a *app) pick(ctx context.Context, racePrefix, prefix string, request api.NewLanding) error {
	race, err := a.findRace(ctx, racePrefix)
	if err != nil {
		return err
	}
	return a.landBy(ctx, prefix, func(ctx context.Context, id string) (api.Landing, error) {
		picked, err := a.core.Pick(ctx, race.ID, api.Pick{SessionID: id, NewLanding: request})
		for _, entry := range picked.Entries {
			if entry.SessionID == id && entry.Landing != nil {
				return *entry.Landing, nil
			}
		}
		return api.Landing{}, cmp.Or(err, errors.New("the core did not say that it would land\n`andon race show "+race.ID+"` tells"))
	})
}

func (a *app) races(ctx context.Context) ([]api.Race, error) {
	if err := a.connect(); err != nil {
		return nil, err
	}
	return a.core.Races(ctx)
}

func (a *app) findRace(ctx context.Context, prefix string) (api.Race, error) {
	races, err := a.races(ctx)
	if err != nil {
		return api.Race{}, err
	}
	return kind[api.Race]{"race", "andon race ls", func(r api.Race) string { return r.ID }}.match(races, prefix)
}

func leader(race api.Race) *api.Entry {
	for _, entry := range race.Entries {
		if entry.Rank != nil && *entry.Rank == 1 {
			return &entry
		}
	}
	return nil
}

func (a *app) printRace(race api.Race) {
	if a.json {
		a.printJSON(race)
		return
	}
	place := func(e api.Entry) int { return *cmp.Or(e.Rank, new(api.MaxEntrants+1)) }
	t := table{fit: true}
	t.add("RANK", "ID", "AGENT", "CHANGES", "TIME", "COST", "RESULT")
	for _, e := range slices.SortedStableFunc(slices.Values(race.Entries), func(a, b api.Entry) int { return place(a) - place(b) }) {
		rank, took, cost := "-", "", ""
		if e.Rank != nil {
			rank = strconv.Itoa(*e.Rank)
		}
		if e.FinishedAt != nil {
			took = e.FinishedAt.Sub(race.CreatedAt).Round(time.Second).String()
		}
		if e.Usage.CostUSD != nil {
			cost = costText(e.Usage)
		}
		t.add(rank, e.SessionID, strings.TrimSpace(e.Name+" "+e.Model), changesText(e.Changes), took, cost, resultText(e))
	}
	t.dropEmptyColumns()
	a.printTable(t)
	if first := leader(race); first != nil && race.Winner == "" {
		a.notef("to see its work: andon diff %[1]s\nto land it: andon race pick %[2]s %[1]s", first.SessionID, race.ID)
	}
}

func resultText(e api.Entry) string {
	switch {
	case e.Landing != nil:
		return landingText(*e.Landing)
	case e.Error != "":
		cause, _, _ := strings.Cut(e.Error, "\n")
		return string(e.State) + ": " + excerpt(cause)
	case e.State != api.EntryFinished:
		return string(e.State)
	case e.Changes.Files == 0:
		return "changed nothing"
	}
	return checkText(e.CheckPassed, e.CheckOutput)
}

func checkText(passed *bool, output string) string {
	switch {
	case passed == nil:
		return "not checked"
	case *passed:
		return "passed the check"
	}
	lines := strings.Split(output, "\n")
	return "failed the check: " + excerpt(strings.Join(lines[max(0, len(lines)-2):], " "))
}
