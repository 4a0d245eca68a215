package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/cli/console"
)

func answerCommand(a *app) *cobra.Command {
	response := api.Response{Answer: api.Answer{Decision: api.Reply}}
	cmd := &cobra.Command{
		Use:   "answer ID [TEXT...]",
		Short: "Answer a session's question",
		Long: `Answer a session's question. With -, or with neither TEXT nor --choose, read the
answer from stdin.` + escalationIDHelp,
		Example:           "  andon answer 3f postgres\n  andon answer 3f --choose Linux --choose macOS\n  andon answer 3f < plan.md",
		Args:              requiredArgs(missingEscalationMessage),
		ValidArgsFunction: a.completeEscalation,
		RunE: a.run(func(ctx context.Context, args []string) (err error) {
			switch {
			case len(args) == 1 && len(response.Choices) > 0:
			case len(args) == 1 && console.IsTerminal(os.Stdin):
				return usageError("there is no answer: give the text, or pipe it in")
			default:
				response.Text, err = console.ReadMessage(args[1:], os.Stdin)
			}
			if err != nil {
				return err
			}
			return respond(ctx, a, args[0], response)
		}),
	}
	cmd.Flags().StringArrayVar(&response.Choices, "choose", nil, "choose this `option` of the question (repeatable, if it takes several)")
	return cmd
}
