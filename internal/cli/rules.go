package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/cli/render"
	"github.com/andon/andon/internal/cli/resolve"
)

func rulesCommand(a *app) *cobra.Command {
	list := a.run(func(ctx context.Context, _ []string) error {
		rules, err := fetchRules(ctx, a)
		if err != nil {
			return err
		}
		switch {
		case a.json:
			a.out.PrintJSON(rules)
		case len(rules) == 0:
			a.out.Notef("no rules\nmake one with `andon approve ID --always session`")
		default:
			a.out.PrintTable(render.RuleTable(rules))
		}
		return nil
	})
	cmd := withListSubcommand(&cobra.Command{
		Use:     "rules",
		Short:   "List or remove what is allowed without asking",
		Example: "  andon rules\n  andon rules remove 7c",
		RunE:    list,
	}, "List the rules")
	cmd.AddCommand(&cobra.Command{
		Use:     "remove ID",
		Aliases: []string{"rm"},
		Short:   "Remove a rule",
		Example: "  andon rules remove 7c",
		Args:    exactArgs("name a rule by its id, or the start of it; `andon rules` lists them"),
		RunE:    a.run(func(ctx context.Context, args []string) error { return removeRule(ctx, a, args[0]) }),
	})
	return cmd
}

func fetchRules(ctx context.Context, a *app) ([]api.Rule, error) {
	if err := a.connect(); err != nil {
		return nil, err
	}
	return a.core.Rules(ctx)
}

func removeRule(ctx context.Context, a *app, prefix string) error {
	rules, err := fetchRules(ctx, a)
	if err != nil {
		return err
	}
	rule, err := resolve.Rule(rules, prefix)
	if err != nil {
		return err
	}
	rule, err = a.core.RemoveRule(ctx, rule.ID)
	if err != nil {
		return err
	}
	if a.json {
		a.out.PrintJSON(rule)
	} else {
		a.out.Printf("%s  removed  %s", rule.ID, render.Excerpt(render.Subject(rule.Subject)))
	}
	return nil
}
