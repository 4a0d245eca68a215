package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
)

func (a *app) lsCommand() *cobra.Command {
	var quiet, live bool
	cmd := &cobra.Command{
		Use:     "ls",
		Aliases: []string{"list"},
		Short:   "List sessions",
		Long:    "List sessions, oldest first. A status that ends in ? is guessed from output activity.",
		Example: "  andon ls\n  andon stop $(andon ls --live -q)",
		Args:    exactly(),
		RunE: a.run(func(ctx context.Context, _ []string) error {
			sessions, err := a.sessionsWhere(ctx, func(s api.Session) bool { return !live || !ended(s) })
			switch {
			case err != nil:
				return err
			case a.json:
				a.printJSON(sessions)
			case quiet:
				for _, session := range sessions {
					a.printf("%s", session.ID)
				}
			case len(sessions) == 0:
				a.notef("no sessions\nstart one with `andon new`")
				return a.printTotal(ctx, sessions, !live)
			default:
				a.printTable(sessionTable(sessions))
				return a.printTotal(ctx, sessions, !live)
			}
			return nil
		}),
	}
	cmd.Flags().BoolVarP(&quiet, "quiet", "q", false, "print only the ids")
	cmd.Flags().BoolVar(&live, "live", false, "leave out ended sessions")
	return cmd
}

// doingWidth leaves room for the title. Why a session waits may take twice as much.
const doingWidth = 36

func sessionTable(sessions []api.Session) table {
	t := table{fit: true, optional: []string{"TOKENS", "AGE", "REPO", "CONFLICTS", "BEAD", "COST", "CHANGES", "AGENT", "NOW"}}
	t.add("ID", "STATUS", "AGENT", "REPO", "BEAD", "CHANGES", "CONFLICTS", "TOKENS", "COST", "AGE", "NOW", "TITLE")
	for _, s := range sessions {
		var tokens, cost string
		if spends(s) {
			tokens, cost = tokensText(s.Usage), costText(s.Usage)
		}
		var sides []string
		for _, clash := range s.Conflicts {
			sides = append(sides, clashSide(clash))
		}
		t.add(s.ID, statusText(s), s.Agent, filepath.Base(s.Repo), s.Bead, changesText(s.Changes), sidesText(sides), tokens, cost,
			ageText(time.Since(s.CreatedAt)), ansi.Truncate(harmless(doingText(s)), max(doingWidth, min(len(s.QueueReason), 2*doingWidth)), "…"), s.Title)
	}
	t.dropEmptyColumns()
	return t
}

// sidesText keeps its column narrow. show names them all.
func sidesText(sides []string) string {
	if len(sides) > 2 {
		return fmt.Sprintf("%s +%d", sides[0], len(sides)-1)
	}
	return strings.Join(sides, " ")
}

// doingText puts what waits for a human before what the agent does.
func doingText(s api.Session) string {
	switch {
	case s.QueueReason != "":
		return s.QueueReason
	case s.EndReason == api.Failed && s.Error != "":
		cause, _, _ := strings.Cut(s.Error, "\n")
		return cause
	case len(s.Waiting) > 1:
		return fmt.Sprintf("%d wait: %s", len(s.Waiting), s.Waiting[0].Title)
	case len(s.Waiting) == 1:
		return fmt.Sprintf("%s: %s", s.Waiting[0].Kind, s.Waiting[0].Title)
	case s.Landing.UnderWay(), s.Landing != nil && s.Landing.State != api.LandRefused && s.Status != api.Working: // A failure has its alert.
		return landingText(*s.Landing)
	case s.LastTurn != nil && s.LastTurn.Outcome != api.OutcomeCompleted:
		return "turn " + string(s.LastTurn.Outcome)
	case s.Finished:
		return "finished"
	}
	return s.Activity
}
