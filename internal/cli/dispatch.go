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
	action string
	flags  api.Dispatch // the values of the flags
	isSet  func(flag string) bool
	dryRun bool
}

func dispatchCommand(a *app) *cobra.Command {
	var o dispatchOptions
	cmd := &cobra.Command{
		Use:   "dispatch [on|pause|drain|off]",
		Short: "Start a repo's ready beads automatically",
		Long: `Start a session for each of a repo's ready beads, by priority, and manage it
until its work has landed.

  on           Start ready beads, up to --max. It needs --agent, which can't
               be shell.
  pause        Do not start, land or send back work. Working agents continue.
  drain, off   Start nothing new, and finish what is in progress.

With no argument and no setting, show every repo's dispatch settings.

A change keeps the settings that it does not name, and applies to sessions that
start after it. --land and --strategy also apply to sessions in progress. --land
needs a check in the repo's config. Each label flag replaces its list. To undo a
setting, pass --land=false, --budget 0, or "" for a list or the model.`,
		Example: `  andon dispatch --agent pi --label backend --dry-run
  andon dispatch on --agent pi --approvals auto --max 4 --land
  andon dispatch --land=false --label ""`,
		Args:      optionalArgs(oneOfValidArgs),
		ValidArgs: []string{"on", "pause", "drain", "off", "status"},
		RunE: a.run(func(ctx context.Context, args []string) error {
			o.action = strings.Join(args, "")
			return runDispatch(ctx, a, o)
		}),
	}
	flags := cmd.Flags()
	d := &o.flags
	o.isSet = flags.Changed
	addRepoFlag(cmd, &d.Repo)
	flags.BoolVar(&o.dryRun, "dry-run", false, "change nothing, and say what would start")
	flags.StringVar(&d.Agent, "agent", "", "the agent's `name`")
	flags.IntVar(&d.Max, "max", 0, fmt.Sprintf("the `number` of sessions that may be working or in review (initially %d)", api.DefaultDispatchMax))
	flags.BoolVar(&d.Land, "land", false, "land finished work without review, if it passes the repo's check")
	flags.StringSliceVar(&d.Labels, "label", nil, "take only beads that have all of these `labels`")
	flags.StringSliceVar(&d.ExcludeLabels, "exclude-label", nil, "take no bead that has any of these `labels`")
	flags.StringVar(&d.Base, "base", "", "the `branch` to start from and land on (if empty or never given, the one checked out when dispatch is turned on)")
	addStrategyFlag(cmd, &d.Strategy)
	addSettingFlags(cmd, &d.Settings)
	cmd.PreRunE = func(*cobra.Command, []string) error { return o.check() }
	completeFlag(cmd, "agent", a.completeAgents)
	return cmd
}

func (o dispatchOptions) check() error {
	if o.isSet("max") && o.flags.Max < 1 {
		return usageError("--max takes a number above 0; to start nothing, use drain")
	}
	// For dispatch, --budget 0 is valid and removes the budget.
	return checkSettings(o.flags.Settings, o.isSet("approvals"), o.flags.BudgetUSD != 0)
}

// applyTo changes the settings that the command line names, and reports whether it names any.
func (o dispatchOptions) applyTo(d *api.Dispatch) (changed bool) {
	for flag, set := range map[string]func(){
		"agent":         func() { d.Agent = o.flags.Agent },
		"max":           func() { d.Max = o.flags.Max },
		"land":          func() { d.Land = o.flags.Land },
		"label":         func() { d.Labels = o.flags.Labels },
		"exclude-label": func() { d.ExcludeLabels = o.flags.ExcludeLabels },
		"base": func() {
			d.Base = o.flags.Base
			d.BaseFromCheckout = o.flags.Base == ""
		},
		"strategy":  func() { d.Strategy = o.flags.Strategy },
		"model":     func() { d.Model = o.flags.Model },
		"approvals": func() { d.Approvals = o.flags.Approvals },
		"budget":    func() { d.BudgetUSD = o.flags.BudgetUSD },
	} {
		if o.isSet(flag) {
			set()
			changed = true
		}
	}
	switch o.action {
	case "on":
		d.Enabled = true
		d.Paused = false
	case "pause":
		d.Paused = true
	case "drain", "off":
		d.Enabled = false
		d.Paused = false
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
	// Ignore an error here. SetDispatch rejects a folder that is not a repo, unless dispatch is being turned off.
	info, _ := a.core.Repo(ctx, normalizeRepo(o.flags.Repo))
	dispatch := api.Dispatch{Repo: cmp.Or(info.Root, normalizeRepo(o.flags.Repo))}
	ofRepo := slices.DeleteFunc(slices.Clone(plans), func(plan api.DispatchPlan) bool { return plan.Repo != dispatch.Repo })
	if len(ofRepo) > 0 {
		dispatch = ofRepo[0].Dispatch
	}
	if dispatch.BaseFromCheckout {
		dispatch.Base = "" // The core chooses it.
	}
	changed := o.applyTo(&dispatch)
	if !changed && !o.dryRun {
		if o.isSet("repo") {
			plans = ofRepo
		}
		printDispatches(a, plans)
		return nil
	}
	plan, err := a.core.SetDispatch(ctx, dispatch, o.dryRun)
	if err != nil {
		return err
	}
	if a.json {
		a.out.PrintJSON(plan)
	} else {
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
