package cli

import (
	"context"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/cli/console"
)

type raceOptions struct {
	race    api.NewRace
	entrant api.NewSession // the settings that all entrants share
	agents  []string
	env     []string
	limit   time.Duration
	detach  bool
}

func raceCommand(a *app) *cobra.Command {
	var o raceOptions
	cmd := &cobra.Command{
		Use:   "race --agent NAME --agent NAME [PROMPT]",
		Short: "Give one task to several agents, and rank their work",
		Long: `Give one task to several agents, each in its own worktree from the same commit.
As each finishes, the repo's check runs on its work. Print the race's id, wait,
and rank the entrants: those that pass first, then by the smaller diff. The race
continues if you interrupt. A PROMPT of - is read from stdin.`,
		Example: `  andon race --agent pi --agent claude "fix the flaky checkout test"
  andon race --agent pi --agent pi:openai/gpt-5 --bead shop-4f2
  andon race pick r3 8k`,
		Args:              cobra.ArbitraryArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.run(func(ctx context.Context, args []string) error {
			if err := o.fillRequest(args); err != nil {
				return err
			}
			return runRace(ctx, a, o)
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
	cmd.AddCommand(raceListCommand(a), raceShowCommand(a), racePickCommand(a))
	return cmd
}

func (o *raceOptions) fillRequest(prompt []string) (err error) {
	switch {
	case len(o.agents) < 2:
		return usageError("a race needs two entrants or more: repeat --agent")
	case len(prompt) == 0 && o.race.Bead == "":
		return usageError("give the race a prompt, or a bead with --bead")
	case o.limit < time.Second:
		return usageError("--limit must be a second or more")
	case len(prompt) > 0:
		o.race.Prompt, err = console.ReadMessage(prompt, os.Stdin)
		if err != nil {
			return err
		}
	}
	o.entrant.Env, err = parseEnv(o.env)
	for _, agent := range o.agents {
		entrant := o.entrant
		if name, model, hasModel := strings.Cut(agent, ":"); hasModel {
			entrant.Agent = name
			entrant.Model = model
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

func runRace(ctx context.Context, a *app, o raceOptions) (err error) {
	if _, err := a.ensureCore(ctx, ""); err != nil {
		return err
	}
	o.race.Repo = normalizeRepo(o.race.Repo)
	if o.race.Bead != "" {
		o.race.Bead, err = chooseBead(ctx, a, o.race.Repo, o.race.Bead)
		if err != nil {
			return err
		}
	}
	race, err := a.core.CreateRace(ctx, o.race)
	if err != nil {
		return err
	}
	if !a.json {
		a.out.Printf("%s", race.ID) // Print it now, so that the user has it even if they interrupt the wait.
	} else if o.detach {
		a.out.PrintJSON(race)
	}
	if o.detach {
		return nil
	}
	return awaitRace(ctx, a, race.ID)
}
