package cli

import (
	"cmp"
	"errors"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
)

func addRepoFlag(cmd *cobra.Command, repo *string) {
	cmd.Flags().StringVar(repo, "repo", "", "any `folder` of the repository on the worker, or its git URL (default the current folder)")
}

// normalizeRepo makes a --repo path absolute. It leaves a URL as it is, and also a path that starts with ~, which
// the worker expands.
func normalizeRepo(repo string) string {
	if api.IsGitURL(repo) || strings.HasPrefix(repo+"/", "~/") {
		return repo
	}
	return absolutePath(repo)
}

func addEnvFlag(cmd *cobra.Command, pairs *[]string) {
	cmd.Flags().StringArrayVar(pairs, "env", nil, "set `NAME=VALUE`, or pass on this shell's NAME, which keeps a secret out of ps and your history (repeatable)")
}

func parseEnv(pairs []string) (map[string]string, error) {
	env := map[string]string{}
	for _, pair := range pairs {
		name, value, found := strings.Cut(pair, "=")
		if !found {
			value, found = os.LookupEnv(name)
		}
		if !found {
			return nil, usageError("--env %s has no value, and this shell does not export it", name)
		}
		env[name] = value
	}
	return env, nil
}

func parseLabels(pairs []string) (map[string]string, error) {
	labels := map[string]string{}
	for _, pair := range pairs {
		name, value, found := strings.Cut(pair, "=")
		if _, twice := labels[name]; !found || twice {
			return nil, usageError("--label %s: write each label once, as NAME=VALUE", pair)
		}
		labels[name] = value
	}
	return labels, nil
}

func addSettingFlags(cmd *cobra.Command, settings *api.Settings) {
	flags := cmd.Flags()
	flags.StringVar(&settings.Model, "model", "", "the model's `name`, for a Pi or ACP agent")
	flags.StringVar((*string)(&settings.Approvals), "approvals", "", "the `mode`: ask (the default for a new session), or auto to allow and log every tool call")
	flags.Float64Var(&settings.BudgetUSD, "budget", 0, "stop the turn and alert you once the session has cost this many `dollars`; needs an agent that reports its cost")
	completeFlag(cmd, "approvals", completeChoices(string(api.AskHuman), string(api.AutoApprove)))
	cmd.PreRunE = func(*cobra.Command, []string) error {
		return checkSettings(*settings, flags.Changed("approvals"), flags.Changed("budget"))
	}
}

func addNoBudgetFlag(cmd *cobra.Command, settings *api.Settings) {
	cmd.Flags().BoolVar(&settings.NoBudget, "no-budget", false, "remove the budget")
	cmd.MarkFlagsMutuallyExclusive("budget", "no-budget")
}

func checkSettings(settings api.Settings, hasApprovals, hasBudget bool) error {
	switch {
	case hasApprovals && settings.Approvals != api.AskHuman && settings.Approvals != api.AutoApprove:
		return usageError("--approvals takes ask or auto")
	case hasBudget && !(settings.BudgetUSD > 0 && settings.BudgetUSD <= math.MaxFloat64):
		return usageError("--budget takes an amount above 0") // The API would treat 0 as not set.
	}
	return nil
}

func addListenFlag(cmd *cobra.Command, listen *string) {
	cmd.Flags().StringVar(listen, "listen", "", "`address` for the core; port 0 picks one (default $ANDON_LISTEN, or "+defaultListen+")")
}

func listenAddress(flag string) string {
	return cmp.Or(flag, os.Getenv("ANDON_LISTEN"), defaultListen)
}

var strategies = []string{string(api.Squash), string(api.Merge), string(api.Rebase)}

type strategyValue api.Strategy

func (v *strategyValue) String() string { return string(*v) }

func (*strategyValue) Type() string { return "name" }

func (v *strategyValue) Set(name string) error {
	if !slices.Contains(strategies, name) {
		return errors.New("use squash, merge or rebase")
	}
	*v = strategyValue(name)
	return nil
}

func addStrategyFlag(cmd *cobra.Command, strategy *api.Strategy) {
	cmd.Flags().Var((*strategyValue)(strategy), "strategy", "how work joins the base: squash (the default), merge or rebase")
	completeFlag(cmd, "strategy", completeChoices(strategies...))
}
