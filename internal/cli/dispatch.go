package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/cli/render"
)

type dispatchOptions struct {
	verb   string
	named  api.Dispatch // what the flags say
	given  func(flag string) bool
	dryRun bool
}

func dispatchCommand(a *app) *cobra.Command {
	var o dispatchOptions
	cmd := &cobra.Command{
		Use:   "dispatch [on|pause|drain|off]",
		Short: "Start a repo's ready beads by themselves, and see them through",
		Long: `Start a repo's ready beads by priority, and see their sessions through.

  on           start ready beads, up to the limit
  pause        start, land and send back nothing; agents that are at work go on
  drain, off   start nothing new, and see through what is in progress

With no word and no setting, it shows how dispatch stands. A change keeps the
settings that it does not name.`,
		Example: `  andon dispatch --agent pi --label backend --dry-run
  andon dispatch on --agent pi --approvals auto --max 4 --land
  andon dispatch --land=false --label ""`,
		Args:      optional(oneOf),
		ValidArgs: []string{"on", "pause", "drain", "off", "status"},
		RunE: a.run(func(ctx context.Context, args []string) error {
			o.verb = strings.Join(args, "")
			return runDispatch(ctx, a, o)
		}),
	}
	flags, d := cmd.Flags(), &o.named
	o.given = flags.Changed
	addRepoFlag(cmd, &d.Repo)
	flags.BoolVar(&o.dryRun, "dry-run", false, "change nothing, and say what would start")
	flags.StringVar(&d.Agent, "agent", "", "the agent's `name`")
	flags.IntVar(&d.Max, "max", 0, fmt.Sprintf("the `number` of sessions that may be at work or in review (at first %d)", api.DefaultDispatchMax))
	flags.BoolVar(&d.Land, "land", false, "land finished work without review, if it passes the repo's check")
	flags.StringSliceVar(&d.Labels, "label", nil, "take only beads that have all of these `labels`")
	flags.StringSliceVar(&d.ExcludeLabels, "exclude-label", nil, "take no bead that has any of these `labels`")
	flags.StringVar(&d.Base, "base", "", "the `branch` to start from and land on (if never given, or empty, the one that is checked out when dispatch is turned on)")
	addStrategyFlag(cmd, &d.Strategy)
	addSettingFlags(cmd, &d.Settings)
	cmd.PreRunE = func(*cobra.Command, []string) error { return o.check() }
	completeFlag(cmd, "agent", a.completeAgents)
	return cmd
}

func (o dispatchOptions) check() error {
	if o.given("max") && o.named.Max < 1 {
		return usageError("--max takes a number above 0; to start nothing, use drain")
	}
	// A budget of 0 lifts the one that was set.
	return checkSettings(o.named.Settings, o.given("approvals"), o.named.BudgetUSD != 0)
}

// applyTo changes what the command line names, and reports whether it names anything.
func (o dispatchOptions) applyTo(d *api.Dispatch) (changed bool) {
	for flag, set := range map[string]func(){
		"agent":         func() { d.Agent = o.named.Agent },
		"max":           func() { d.Max = o.named.Max },
		"land":          func() { d.Land = o.named.Land },
		"label":         func() { d.Labels = o.named.Labels },
		"exclude-label": func() { d.ExcludeLabels = o.named.ExcludeLabels },
		"base":          func() { d.Base, d.BaseFromCheckout = o.named.Base, o.named.Base == "" },
		"strategy":      func() { d.Strategy = o.named.Strategy },
		"model":         func() { d.Model = o.named.Model },
		"approvals":     func() { d.Approvals = o.named.Approvals },
		"budget":        func() { d.BudgetUSD = o.named.BudgetUSD },
	} {
		if o.given(flag) {
			set()
			changed = true
		}
	}
	switch o.verb {
	case "on":
		d.Enabled, d.Paused = true, false
	case "pause":
		d.Paused = true
	case "drain", "off":
		d.Enabled, d.Paused = false, false
	default:
		return changed
	}
	return true
}

func runDispatch(ctx context.Context, a *app, o dispatchOptions) error {
	if _, err := a.ensureCore(ctx, ""); err != nil {
		return err
	}
	a.out.ShowProgress("reading the backlog")
	plans, err := a.core.Dispatches(ctx)
	if err != nil {
		return err
	}
	// A folder that is no repo is for SetDispatch to refuse, unless it is only being turned off.
	info, _ := a.core.Repo(ctx, normalizeRepo(o.named.Repo))
	dispatch := api.Dispatch{Repo: cmp.Or(info.Root, normalizeRepo(o.named.Repo))}
	here := slices.DeleteFunc(slices.Clone(plans), func(plan api.DispatchPlan) bool { return plan.Repo != dispatch.Repo })
	if len(here) > 0 {
		dispatch = here[0].Dispatch
	}
	if dispatch.BaseFromCheckout {
		dispatch.Base = "" // The core chooses it.
	}
	if changed := o.applyTo(&dispatch); !changed && !o.dryRun {
		if o.given("repo") {
			plans = here
		}
		printDispatches(a, plans)
		return nil
	}
	plan, err := a.core.SetDispatch(ctx, dispatch, o.dryRun)
	switch {
	case err != nil:
		return err
	case a.json:
		a.out.PrintJSON(plan)
	default:
		a.out.PrintTable(render.DispatchTable(plan, o.dryRun))
	}
	return nil
}

func printDispatches(a *app, plans []api.DispatchPlan) {
	switch {
	case a.json:
		a.out.PrintJSON(plans)
	case len(plans) == 0:
		a.out.Notef("dispatch is off\ntry `andon dispatch --dry-run`, and then `andon dispatch on --agent NAME`")
	default:
		for i, plan := range plans {
			if i > 0 {
				a.out.Printf("")
			}
			a.out.PrintTable(render.DispatchTable(plan, false))
		}
	}
}
