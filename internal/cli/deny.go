package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
)

func denyCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "deny ID [REASON...]",
		Short: "Refuse an approval or a question, or dismiss an alert",
		Long: `Refuse an approval or a question, or dismiss an alert. The agent is told the
reason.` + escalationIDHelp,
		Example:           `  andon deny 3f "use the staging database"`,
		Args:              requiredArgs(missingEscalationMessage),
		ValidArgsFunction: a.completeEscalation,
		RunE: a.run(func(ctx context.Context, args []string) error {
			return respond(ctx, a, args[0], api.Response{Answer: api.Answer{Decision: api.Deny, Text: strings.Join(args[1:], " ")}})
		}),
	}
}
