package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
)

// modelPatience is longer than a session gives its agent to switch.
const modelPatience = 30 * time.Second

func (a *app) setCommand() *cobra.Command {
	var settings api.Settings
	cmd := &cobra.Command{
		Use:               "set ID",
		Short:             "Change a session's model, approvals or budget",
		Example:           "  andon set 3f --approvals auto --budget 5\n  andon set 3f --no-budget",
		Args:              exactly(aSession),
		ValidArgsFunction: a.completeID,
		RunE:              a.run(func(ctx context.Context, args []string) error { return a.set(ctx, args[0], settings) }),
	}
	addSettingFlags(cmd, &settings)
	addNoBudgetFlag(cmd, &settings)
	cmd.MarkFlagsOneRequired("model", "approvals", "budget", "no-budget")
	return cmd
}

func addSettingFlags(cmd *cobra.Command, settings *api.Settings) {
	flags := cmd.Flags()
	flags.StringVar(&settings.Model, "model", "", "the model's `name`, as the agent has it")
	flags.StringVar((*string)(&settings.Approvals), "approvals", "", "the `mode`: ask, or auto to allow every tool")
	flags.Float64Var(&settings.BudgetUSD, "budget", 0, "the most that the session may cost in all, in `dollars`")
	completeFlag(cmd, "approvals", choices(string(api.AskHuman), string(api.AutoApprove)))
	cmd.PreRunE = func(*cobra.Command, []string) error {
		return checkSettings(*settings, flags.Changed("approvals"), flags.Changed("budget"))
	}
}

func addNoBudgetFlag(cmd *cobra.Command, settings *api.Settings) {
	cmd.Flags().BoolVar(&settings.NoBudget, "no-budget", false, "lift the budget")
	cmd.MarkFlagsMutuallyExclusive("budget", "no-budget")
}

func checkSettings(settings api.Settings, hasApprovals, hasBudget bool) error {
	switch {
	case hasApprovals && settings.Approvals != api.AskHuman && settings.Approvals != api.AutoApprove:
		return usageError("--approvals takes ask or auto")
	case hasBudget && !(settings.BudgetUSD > 0 && settings.BudgetUSD <= math.MaxFloat64):
		return usageError("--budget takes an amount above 0") // The API would take 0 for no budget.
	}
	return nil
}

func (a *app) set(ctx context.Context, prefix string, settings api.Settings) error {
	session, err := a.find(ctx, prefix)
	if err != nil {
		return err
	}
	session, err = a.core.Configure(ctx, session.ID, settings)
	if err != nil {
		return err
	}
	if settings.Model != "" && settings.Model != session.Model {
		if err := a.awaitModel(ctx, &session); err != nil {
			return err
		}
	}
	if a.json {
		a.printJSON(session)
	} else {
		a.printf("%s  %s", session.ID, settingsText(api.Settings{Model: session.Model, Approvals: session.Approvals, BudgetUSD: session.BudgetUSD}))
	}
	return nil
}

// awaitModel waits for the agent's word, since a model is only asked for.
func (a *app) awaitModel(ctx context.Context, session *api.Session) error {
	ctx, cancel := context.WithTimeout(ctx, modelPatience)
	defer cancel()
	a.progress.show("waiting for the agent to switch")
	query := api.EventQuery{SessionID: session.ID, Types: []string{"model.changed", "agent.warned", "session.ended"}}
	for event, err := range a.core.Subscribe(ctx, query) {
		if err != nil && ctx.Err() == nil {
			return err
		}
		if event.Seq <= session.Seq {
			continue
		}
		switch e := event.Payload.(type) {
		case api.ModelChanged:
			session.Model = e.Model
			return nil
		case api.AgentWarned:
			return errors.New(e.Text)
		default:
			return errors.New("the session ended first")
		}
	}
	return fmt.Errorf("the agent has not said that it switched\n`andon show %s` gives its model", session.ID)
}
