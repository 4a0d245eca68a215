package cli

import (
	"context"
	"net/http"
	"slices"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/cli/render"
)

func lsCommand(a *app) *cobra.Command {
	var quiet, live bool
	cmd := &cobra.Command{
		Use:     "ls",
		Aliases: []string{"list"},
		Short:   "List sessions",
		Long: `List sessions, oldest first, with each one's bead, conflicts, activity, tokens
and cost. A status that ends in ? is guessed from output activity. A narrow
terminal gets fewer columns; andon show and --json have everything.

Tokens are input and output together. A cost that ends in + is partial, because
some tokens had no price. An agent that does not report its cost shows
"unknown", and the total says how many of those it leaves out. The total skips
shells and plain commands, and includes removed sessions unless you pass --live.`,
		Example: "  andon ls\n  andon stop $(andon ls --live -q)",
		Args:    exactArgs(),
		RunE: a.run(func(ctx context.Context, _ []string) error {
			sessions, err := a.sessionsWhere(ctx, func(s api.Session) bool { return !live || !isEnded(s) })
			if err != nil {
				return err
			}
			switch {
			case a.json:
				a.out.PrintJSON(sessions)
			case quiet:
				for _, session := range sessions {
					a.out.Printf("%s", session.ID)
				}
			case len(sessions) == 0:
				a.out.Notef("no sessions\nstart one with `andon new`")
				return printTotalUsage(ctx, a, sessions, !live)
			default:
				a.out.PrintTable(render.SessionTable(sessions))
				return printTotalUsage(ctx, a, sessions, !live)
			}
			return nil
		}),
	}
	cmd.Flags().BoolVarP(&quiet, "quiet", "q", false, "print only the ids")
	cmd.Flags().BoolVar(&live, "live", false, "leave out ended sessions")
	return cmd
}

// printTotalUsage prints the tokens and cost of the listed sessions. Pass withRemoved for a list of all sessions,
// so that the total does not drop when one is removed.
func printTotalUsage(ctx context.Context, a *app, sessions []api.Session, withRemoved bool) error {
	var report api.UsageReport
	if withRemoved {
		var err error
		report, err = a.core.Usage(ctx)
		// An agent's token sees only its own sessions, and an older core has no such route.
		if err != nil && !slices.Contains([]int{http.StatusForbidden, http.StatusNotFound}, api.AsProblem(err).Status) {
			return err
		}
	}
	if total := render.TotalUsage(report.Removed, sessions); total != "" {
		a.out.Printf("%s", total)
	}
	return nil
}
