package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
)

func approveCommand(a *app) *cobra.Command {
	var always api.RuleScope
	var note string
	scopes := []string{string(api.SessionScope), string(api.RepoScope)}
	cmd := &cobra.Command{
		Use:   "approve ID",
		Short: "Allow what a session asks to do, or dismiss an alert",
		Long: `Allow what a session asks to do, or dismiss an alert. If the alert is about a
conflict or a failed check, approving sends the work back to the agent.` + escalationIDHelp,
		Example:           "  andon approve 3f\n  andon approve 3f --always repo",
		Args:              exactArgs(missingEscalationMessage),
		ValidArgsFunction: a.completeEscalation,
		RunE: a.run(func(ctx context.Context, args []string) error {
			if always != "" && !slices.Contains(scopes, string(always)) {
				return usageError("--always takes session or repo")
			}
			return respond(ctx, a, args[0], api.Response{Answer: api.Answer{Decision: api.Approve, Text: note}, Always: always})
		}),
	}
	cmd.Flags().StringVar((*string)(&always), "always", "", "make a rule that allows exactly this again without asking, in this `scope`: session or repo")
	cmd.Flags().StringVar(&note, "note", "", "also tell the agent this `text`")
	completeFlag(cmd, "always", completeChoices(scopes...))
	return cmd
}
