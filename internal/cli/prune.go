package cli

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/cli/render"
)

func pruneCommand(a *app) *cobra.Command {
	var age string
	var request api.Prune
	cmd := &cobra.Command{
		Use:   "prune --older-than AGE",
		Short: "Delete the history and recordings of sessions that ended long ago",
		Long: `Remove the sessions that ended more than AGE ago, as andon rm does, and
permanently delete their history. Sessions that ended that long ago and were
already removed lose their history too. A session with uncommitted work is kept,
and so is an unmerged branch.`,
		Example: "  andon prune --older-than 90d --dry-run",
		Args:    exactArgs(),
		RunE: a.run(func(ctx context.Context, _ []string) error {
			olderThan, ok := parseAge(age)
			if !ok {
				return usageError("--older-than needs an age, such as 90d or 12h")
			}
			request.OlderThan = int64((olderThan + time.Second - 1) / time.Second)
			return runPrune(ctx, a, request)
		}),
	}
	cmd.Flags().StringVar(&age, "older-than", "", "how long ago a session must have ended: an `age` such as 90d or 12h")
	cmd.Flags().BoolVarP(&request.DryRun, "dry-run", "n", false, "only list what would be deleted")
	return cmd
}

func parseAge(text string) (time.Duration, bool) {
	if count, inDays := strings.CutSuffix(text, "d"); inDays {
		days, err := strconv.ParseUint(count, 10, 15)
		return time.Duration(days) * 24 * time.Hour, err == nil
	}
	age, err := time.ParseDuration(text)
	return age, err == nil && age >= 0 && age < 100*365*24*time.Hour
}

func runPrune(ctx context.Context, a *app, request api.Prune) error {
	if err := a.connect(); err != nil {
		return err
	}
	a.out.ShowProgress("pruning")
	report, err := a.core.Prune(ctx, request)
	if err != nil {
		return err
	}
	switch {
	case a.json:
		a.out.PrintJSON(report.Sessions)
	case len(report.Sessions) == 0:
		a.out.Notef("no session ended that long ago")
	default:
		a.out.PrintTable(render.PruneTable(report.Sessions, request.DryRun))
		if request.DryRun {
			a.out.Notef("nothing was deleted\na real run also keeps any session whose worktree has uncommitted work")
		}
	}
	return nil
}
