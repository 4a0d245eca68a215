package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
)

type raceOptions struct {
	race    api.NewRace
	entrant api.NewSession // what all have
	agents  []string
	env     []string
	limit   time.Duration
	detach  bool
}

func (a *app) raceCommand() *cobra.Command {
	var o raceOptions
	cmd := &cobra.Command{
		Use:   "race --agent NAME --agent NAME [PROMPT]",
		Short: "Give one task to several agents, and rank their work",
		Long: `Give one task to several agents, each in its own worktree from one commit. As each
finishes, the repo's check runs on its work. It prints the race's id, waits, and ranks
them: by passing, then by the smaller diff. The race goes on if you interrupt.
A PROMPT of - is read from stdin.`,
		Example: `  andon race --agent pi --agent claude "fix the flaky checkout test"
  andon race --agent pi --agent pi:openai/gpt-5 --bead shop-4f2
  andon race pick r3 8k`,
		Args:              cobra.ArbitraryArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.run(func(ctx context.Context, args []string) error {
			if err := o.complete(args); err != nil {
				return err
			}
			return a.startRace(ctx, o)
		}),
	}
	flags := cmd.Flags()
	addRepoFlag(cmd, &o.race.Repo)
	flags.StringArrayVar(&o.agents, "agent", nil, "an entrant, as `NAME` or NAME:MODEL (repeatable)")
	flags.StringVar(&o.race.Bead, "bead", "", "race for the bead with this `id`, or search for one")
	flags.StringVar(&o.race.Title, "title", "", "a `title` for the race and its branches")
	flags.StringVar(&o.race.Base, "base", "", "the `branch` or commit to start from (default the current commit)")
	flags.StringVar(&o.entrant.Runtime, "runtime", "", "the runtime's `name` (default "+api.DefaultRuntime+")")
	flags.StringVar(&o.entrant.Image, "image", "", "the sandbox's `image`")
	addEnvFlag(cmd, &o.env)
	addSettingFlags(cmd, &o.entrant.Settings)
	flags.DurationVar(&o.limit, "limit", api.RaceTimeLimit, "how long the race waits for an entrant")
	flags.BoolVar(&o.detach, "detach", false, "print the race's id, and don't wait")
	completeFlag(cmd, "agent", a.completeAgents)
	cmd.AddCommand(a.raceListCommand(), a.raceShowCommand(), a.racePickCommand())
	return cmd
}

func (o *raceOptions) complete(prompt []string) (err error) {
	switch {
	case len(o.agents) < 2:
		return usageError("a race needs two entrants or more: repeat --agent")
	case len(prompt) == 0 && o.race.Bead == "":
		return usageError("give the race a prompt, or a bead with --bead")
	case o.limit < time.Second:
		return usageError("--limit must be a second or more")
	case len(prompt) > 0:
		o.race.Prompt, err = readMessage(prompt, os.Stdin)
		if err != nil {
			return err
		}
	}
	o.entrant.Env, err = parseEnv(o.env)
	for _, agent := range o.agents {
		entrant := o.entrant
		if name, model, hasModel := strings.Cut(agent, ":"); hasModel {
			entrant.Agent, entrant.Model = name, model
		} else {
			entrant.Agent = name
		}
		if entrant.Agent == "" {
			return usageError("--agent needs an agent's name")
		}
		o.race.Entrants = append(o.race.Entrants, entrant)
	}
	o.race.TimeLimitSeconds = int(o.limit / time.Second)
	return err
}

func (a *app) startRace(ctx context.Context, o raceOptions) (err error) {
	if _, err := a.ensureCore(ctx, ""); err != nil {
		return err
	}
	o.race.Repo = placeRepo(o.race.Repo)
	if o.race.Bead != "" {
		o.race.Bead, err = a.chooseBead(ctx, o.race.Repo, o.race.Bead)
		if err != nil {
			return err
		}
	}
	race, err := a.core.CreateRace(ctx, o.race)
	if err != nil {
		return err
	}
	if !a.json {
		a.printf("%s", race.ID) // at once, so that an interrupted wait still leaves it
	} else if o.detach {
		a.printJSON(race)
	}
	if o.detach {
		return nil
	}
	return a.awaitRace(ctx, race.ID)
}

// raceNews are the events after which the standings may differ.
var raceNews = []string{"race", "check", "session.ended", "turn.finished", "work.finished", "escalation"}

// awaitRace prints the standings once the race is done, and fails if there is nothing to pick.
func (a *app) awaitRace(ctx context.Context, id string) error {
	told := map[string]bool{}
	for {
		// The cursor comes first, so that no news falls between it and the standings.
		page, err := client.Retry(ctx, func() (api.SessionPage, error) { return a.core.SessionPage(ctx, "", 1) })
		if err != nil {
			return err
		}
		race, err := client.Retry(ctx, func() (api.Race, error) { return a.core.Race(ctx, id) })
		if err != nil {
			return err
		}
		if race.State == api.RaceDone {
			a.printRace(race)
			if leader(race) == nil {
				return fmt.Errorf("no entrant finished with any changes\n`andon logs %s` shows what one did", race.Entries[0].SessionID)
			}
			return nil
		}
		a.noteRace(ctx, race, told)
		if err := a.awaitRaceNews(ctx, race, page.Cursor); err != nil {
			return err
		}
	}
}

func (a *app) awaitRaceNews(ctx context.Context, race api.Race, cursor string) error {
	// The deadline is by the core's clock, and passes without an event.
	patience, cancel := context.WithTimeout(ctx, max(time.Second, min(time.Minute, time.Until(race.Deadline))))
	defer cancel()
	for event, err := range a.core.Subscribe(patience, api.EventQuery{Cursor: cursor, Types: raceNews}) {
		if err != nil && patience.Err() == nil {
			return err
		}
		if slices.ContainsFunc(race.Entries, func(e api.Entry) bool { return e.SessionID == event.SessionID }) {
			break
		}
	}
	return ctx.Err()
}

// noteRace tells once of each result, and of each request for a human.
func (a *app) noteRace(ctx context.Context, race api.Race, told map[string]bool) {
	tell := func(note string) {
		if !told[note] {
			told[note] = true
			a.notef("%s", note)
		}
	}
	var awaited []string
	for _, entry := range race.Entries {
		if entry.State != api.EntryRunning && entry.State != api.EntryChecking {
			tell(fmt.Sprintf("%s %s: %s", entry.SessionID, entry.Name, resultText(entry)))
			continue
		}
		awaited = append(awaited, entry.SessionID+" "+entry.Name)
		snapshot, _ := a.core.Snapshot(ctx, entry.SessionID) // The next look will do.
		for _, e := range snapshot.Escalations {
			if e.State == api.EscalationOpen {
				tell(fmt.Sprintf("%s %s needs you: %s\n%s", entry.SessionID, entry.Name, requestText(e.Request), nextStep(e)))
			}
		}
	}
	a.progress.show("waiting for " + strings.Join(awaited, ", "))
}
