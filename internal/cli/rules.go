package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
)

func (a *app) rulesCommand() *cobra.Command {
	list := a.run(func(ctx context.Context, _ []string) error {
		rules, err := a.rules(ctx)
		switch {
		case err != nil:
		case a.json:
			a.printJSON(rules)
		case len(rules) == 0:
			a.notef("no rules\nmake one with `andon approve ID --always session`")
		default:
			a.printTable(ruleTable(rules))
		}
		return err
	})
	cmd := &cobra.Command{Use: "rules", Short: "List or remove what is allowed without asking", Args: cobra.NoArgs, RunE: list}
	cmd.AddCommand(
		&cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "List the rules", Args: cobra.NoArgs, RunE: list},
		&cobra.Command{
			Use: "remove ID", Aliases: []string{"rm"}, Short: "End a rule", Args: cobra.ExactArgs(1),
			RunE: a.run(func(ctx context.Context, args []string) error { return a.removeRule(ctx, args[0]) }),
		})
	return cmd
}

func (a *app) rules(ctx context.Context) ([]api.Rule, error) {
	if err := a.connect(); err != nil {
		return nil, err
	}
	return a.core.Rules(ctx)
}

func ruleTable(rules []api.Rule) (t table) {
	t.add("ID", "WHERE", "ALLOWS")
	for _, rule := range rules {
		t.add(rule.ID, ruleScopeText(rule), subjectText(rule.Subject))
	}
	return t
}

func ruleScopeText(rule api.Rule) string {
	if rule.Scope == api.RepoScope {
		return "repo " + homeAsTilde(rule.Repo)
	}
	return "session " + rule.SessionID
}

func subjectText(subject api.Subject) string { return subject.Tool + ": " + subject.Target }

func (a *app) removeRule(ctx context.Context, prefix string) error {
	rules, err := a.rules(ctx)
	if err != nil {
		return err
	}
	rules = slices.DeleteFunc(rules, func(rule api.Rule) bool { return prefix == "" || !strings.HasPrefix(rule.ID, prefix) })
	if len(rules) != 1 {
		return fmt.Errorf("%q starts the ids of %d rules\n`andon rules` lists them", prefix, len(rules))
	}
	rule, err := a.core.RemoveRule(ctx, rules[0].ID)
	switch {
	case err != nil:
	case a.json:
		a.printJSON(rule)
	default:
		a.printf("%s  removed  %s", rule.ID, excerpt(subjectText(rule.Subject)))
	}
	return err
}
