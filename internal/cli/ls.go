package cli

import (
	"context"
	"path/filepath"
	"time"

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
		Args:    cobra.NoArgs,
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
			default:
				a.printTable(sessionTable(sessions))
			}
			return nil
		}),
	}
	cmd.Flags().BoolVarP(&quiet, "quiet", "q", false, "print only the ids")
	cmd.Flags().BoolVar(&live, "live", false, "leave out ended sessions")
	return cmd
}

func sessionTable(sessions []api.Session) table {
	t := table{fit: true}
	t.add("ID", "STATUS", "AGENT", "REPO", "CHANGES", "AGE", "TITLE")
	for _, s := range sessions {
		t.add(s.ID, statusText(s), s.Agent, filepath.Base(s.Repo), changesText(s.Changes), ageText(time.Since(s.CreatedAt)), s.Title)
	}
	return t
}
