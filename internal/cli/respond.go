package cli

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
)

const whichEscalation = "\nID starts the id of an open escalation, or of a session that has just one."

func (a *app) approveCommand() *cobra.Command {
	var always api.RuleScope
	var note string
	scopes := []string{string(api.SessionScope), string(api.RepoScope)}
	cmd := &cobra.Command{
		Use:               "approve ID",
		Short:             "Allow what a session asks to do, or dismiss an alert",
		Long:              "Allow what a session asks to do, or dismiss an alert. For a conflict or a failed\ncheck, it sends the work back to the agent." + whichEscalation,
		Example:           "  andon approve 3f\n  andon approve 3f --always repo",
		Args:              exactly(anInboxItem),
		ValidArgsFunction: a.completeEscalation,
		RunE: a.run(func(ctx context.Context, args []string) error {
			if always != "" && !slices.Contains(scopes, string(always)) {
				return usageError("--always takes session or repo")
			}
			return a.respond(ctx, args[0], api.Response{Answer: api.Answer{Decision: api.Approve, Text: note}, Always: always})
		}),
	}
	cmd.Flags().StringVar((*string)(&always), "always", "", "allow exactly this again without asking, in this `scope`: session or repo")
	cmd.Flags().StringVar(&note, "note", "", "also tell the agent this `text`")
	completeFlag(cmd, "always", choices(scopes...))
	return cmd
}

func (a *app) denyCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "deny ID [REASON...]",
		Short:             "Refuse an approval or a question, or dismiss an alert",
		Long:              "Refuse an approval or a question, or dismiss an alert. The agent is told the reason." + whichEscalation,
		Example:           `  andon deny 3f "use the staging database"`,
		Args:              atLeast(anInboxItem),
		ValidArgsFunction: a.completeEscalation,
		RunE: a.run(func(ctx context.Context, args []string) error {
			return a.respond(ctx, args[0], api.Response{Answer: api.Answer{Decision: api.Deny, Text: strings.Join(args[1:], " ")}})
		}),
	}
}

func (a *app) answerCommand() *cobra.Command {
	response := api.Response{Answer: api.Answer{Decision: api.Reply}}
	cmd := &cobra.Command{
		Use:               "answer ID [TEXT...]",
		Short:             "Answer a session's question",
		Long:              "Answer a session's question. With -, or with neither TEXT nor --choose, read stdin." + whichEscalation,
		Example:           "  andon answer 3f postgres\n  andon answer 3f --choose Linux --choose macOS\n  andon answer 3f < plan.md",
		Args:              atLeast(anInboxItem),
		ValidArgsFunction: a.completeEscalation,
		RunE: a.run(func(ctx context.Context, args []string) (err error) {
			switch {
			case len(args) == 1 && len(response.Choices) > 0:
			case len(args) == 1 && isTerminal(os.Stdin):
				return usageError("there is no answer: give the text, or pipe it in")
			default:
				response.Text, err = readMessage(args[1:], os.Stdin)
			}
			if err != nil {
				return err
			}
			return a.respond(ctx, args[0], response)
		}),
	}
	cmd.Flags().StringArrayVar(&response.Choices, "choose", nil, "choose this `option` of the question (repeatable, if it takes several)")
	return cmd
}

func (a *app) respond(ctx context.Context, prefix string, response api.Response) error {
	open, err := a.openEscalations(ctx)
	if err != nil {
		return err
	}
	id, err := matchEscalation(open, prefix)
	if err != nil {
		return err
	}
	closed, err := a.core.Respond(ctx, id, response)
	switch {
	case err == nil:
		a.printClosed(closed)
	case api.AsProblem(err).Status == http.StatusNotFound:
		return fmt.Errorf("nothing that waits has an id, or a session's, that starts with %q\n`andon inbox` lists what does", prefix)
	}
	if closed.InTerminal {
		a.notef("that only clears it from the inbox\n%s", nextStep(closed))
	}
	return err
}

func (a *app) openEscalations(ctx context.Context) ([]api.Escalation, error) {
	if err := a.connect(); err != nil {
		return nil, err
	}
	return a.core.Escalations(ctx, api.EscalationOpen)
}

// matchEscalation gives back a prefix that matches nothing open, so that the core can say what became of it.
func matchEscalation(open []api.Escalation, prefix string) (string, error) {
	var ids []string
	for _, e := range open {
		if e.ID == prefix {
			return e.ID, nil
		}
		if strings.HasPrefix(e.ID, prefix) || strings.HasPrefix(e.SessionID, prefix) {
			ids = append(ids, e.ID)
		}
	}
	switch len(ids) {
	case 0:
		return prefix, nil
	case 1:
		return ids[0], nil
	}
	return "", fmt.Errorf("%q could mean %d escalations\nname one, as `andon inbox` lists them: %s", prefix, len(ids), someOf(ids))
}
