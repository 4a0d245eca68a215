package cli

import (
	"context"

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
	cmd := listing(&cobra.Command{
		Use:     "rules",
		Short:   "List or remove what is allowed without asking",
		Example: "  andon rules\n  andon rules remove 7c",
		RunE:    list,
	}, "List the rules")
	cmd.AddCommand(&cobra.Command{
		Use:     "remove ID",
		Aliases: []string{"rm"},
		Short:   "End a rule",
		Example: "  andon rules remove 7c",
		Args:    exactly("name a rule by its id, or the start of it; `andon rules` lists them"),
		RunE:    a.run(func(ctx context.Context, args []string) error { return a.removeRule(ctx, args[0]) }),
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
	rule, err := kind[api.Rule]{"rule", "andon rules", func(r api.Rule) string { return r.ID }}.match(rules, prefix)
	if err == nil {
		rule, err = a.core.RemoveRule(ctx, rule.ID)
	}
	switch {
	case err != nil:
	case a.json:
		a.printJSON(rule)
	default:
		a.printf("%s  removed  %s", rule.ID, excerpt(subjectText(rule.Subject)))
	}
	return err
}
