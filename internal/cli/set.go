package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/cli/render"
)

// modelSwitchTimeout is longer than the time that a session allows its agent for switching models.
const modelSwitchTimeout = 30 * time.Second

func setCommand(a *app) *cobra.Command {
	var settings api.Settings
	cmd := &cobra.Command{
		Use:   "set ID",
		Short: "Change a session's model, approvals or budget",
		Long: `Change a session's model, approvals or budget. For a model, wait until the agent
has switched. An ended session switches when it is resumed.`,
		Example:           "  andon set 3f --approvals auto --budget 5\n  andon set 3f --no-budget",
		Args:              exactArgs(missingSessionMessage),
		ValidArgsFunction: a.completeID,
		RunE:              a.run(func(ctx context.Context, args []string) error { return runSet(ctx, a, args[0], settings) }),
	}
	addSettingFlags(cmd, &settings)
	addNoBudgetFlag(cmd, &settings)
	cmd.MarkFlagsOneRequired("model", "approvals", "budget", "no-budget")
	return cmd
}

func runSet(ctx context.Context, a *app, prefix string, settings api.Settings) error {
	session, err := a.findSession(ctx, prefix)
	if err != nil {
		return err
	}
	session, err = a.core.Configure(ctx, session.ID, settings)
	if err != nil {
		return err
	}
	if settings.Model != "" && settings.Model != session.Model {
		if err := awaitModel(ctx, a, &session); err != nil {
			return err
		}
	}
	if a.json {
		a.out.PrintJSON(session)
	} else {
		a.out.Printf("%s  %s", session.ID, render.Settings(api.Settings{Model: session.Model, Approvals: session.Approvals, BudgetUSD: session.BudgetUSD}))
	}
	return nil
}

// awaitModel waits until the agent confirms the new model. Configuring a model only requests the change.
func awaitModel(ctx context.Context, a *app, session *api.Session) error {
	ctx, cancel := context.WithTimeout(ctx, modelSwitchTimeout)
	defer cancel()
	a.out.ShowProgress("waiting for the agent to switch")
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
			return api.Failure(codeModelNotSwitched, "%s", e.Text)
		default:
			return api.Failure(codeModelNotSwitched, "the session ended first")
		}
	}
	return api.Failure(codeModelNotSwitched, "the agent has not said that it switched").
		WithHint("`andon show %s` gives its model", session.ID)
}
