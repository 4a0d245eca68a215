package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
	"github.com/andon/andon/internal/cli/console"
)

func askCommand(a *app) *cobra.Command {
	var options []string
	cmd := &cobra.Command{
		Use:   "ask TEXT...",
		Short: "Ask the operator a question, and print the answer",
		Long: `Put a question in the operator's inbox, wait, and print the answer. Exit with 1
if the question is denied or withdrawn. Interrupting withdraws it. It works
while the core is down.`,
		Example: `  db=$(andon ask "Which database?" --option postgres --option sqlite)`,
		Args:    requiredArgs("there is no question: give its text"),
		RunE: a.run(func(ctx context.Context, args []string) error {
			return runAsk(ctx, a, api.DeskCall{Ask: strings.Join(args, " "), Options: options})
		}),
	}
	cmd.Flags().StringArrayVar(&options, "option", nil, "an `answer` to offer; may be repeated")
	return cmd
}

func runAsk(ctx context.Context, a *app, question api.DeskCall) error {
	reply, err := client.CallDesk(ctx, question)
	if err != nil {
		return err
	}
	answer := reply.Answer
	if a.json {
		a.out.PrintJSON(answer)
	}
	switch {
	case answer.Decision == api.Deny:
		return api.Failure(codeDenied, "%s", strings.TrimSuffix("the question was denied: "+answer.Text, ": "))
	case a.json:
	case console.IsTerminal(os.Stdout):
		for line := range strings.SplitSeq(answer.Text, "\n") {
			a.out.Printf("%s", line)
		}
	default:
		fmt.Fprintln(a.out.Stdout(), answer.Text) // A script gets the text unescaped.
	}
	return nil
}
