package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/cli/render"
)

func diffCommand(a *app) *cobra.Command {
	var stat bool
	var between api.DiffQuery
	var turn int
	cmd := &cobra.Command{
		Use:   "diff ID",
		Short: "Print a session's work as a patch, committed or not",
		Long: `Print a session's work as a patch, whether or not it is committed. For a pipe or
a file the patch suits git apply, except for binary files, which are only named,
and text that is not UTF-8. If a change is too large for the API, the rest is
printed and the exit code is 1.`,
		Example:           "  andon diff 3f\n  andon diff 3f --turn 2\n  andon diff 3f --from 1 --to 4",
		Args:              exactArgs(missingSessionMessage),
		ValidArgsFunction: a.completeID,
	}
	cmd.RunE = a.run(func(ctx context.Context, args []string) error {
		session, err := a.findSession(ctx, args[0])
		if err == nil && cmd.Flags().Changed("turn") {
			between, err = turnRange(ctx, a, session, turn)
		}
		if err != nil {
			return err
		}
		return runDiff(ctx, a, session, between, stat)
	})
	cmd.Flags().StringVar(&between.From, "from", "", "start at this `checkpoint` (default the start of the work)")
	cmd.Flags().StringVar(&between.To, "to", "", "end at this `checkpoint` (default the files as they are now)")
	cmd.Flags().IntVar(&turn, "turn", 0, "show only the work of the turn with this `number`")
	cmd.MarkFlagsMutuallyExclusive("turn", "from")
	cmd.MarkFlagsMutuallyExclusive("turn", "to")
	cmd.Flags().BoolVar(&stat, "stat", false, "list the files and their line counts instead")
	return cmd
}

func runDiff(ctx context.Context, a *app, session api.Session, query api.DiffQuery, stat bool) error {
	a.out.ShowProgress("reading the worktree")
	diff, err := a.core.Compare(ctx, session.ID, query)
	if err != nil {
		return err
	}
	if stat {
		printStat(a, diff)
		return nil
	}
	incomplete := diff.FilesOmitted
	for i, file := range diff.Files {
		if file.Omitted {
			query.Path = file.Path
			alone, err := a.core.Compare(ctx, session.ID, query)
			if err != nil {
				return fmt.Errorf("%s: %w", file.Path, err)
			}
			if at := slices.IndexFunc(alone.Files, func(f api.FileDiff) bool { return f.Path == file.Path }); at >= 0 {
				file = alone.Files[at]
			}
		}
		switch {
		case a.json:
			diff.Files[i] = file
		case file.Truncated || file.Omitted:
			incomplete++ // A partial patch would make git apply reject the whole output.
		default:
			a.out.PrintPatch(file.Patch)
		}
	}
	if a.json {
		a.out.PrintJSON(diff)
		return nil
	}
	if incomplete > 0 {
		return api.TooLarge("the patch is too large, and leaves out %d of %d files", incomplete, diff.Changes.Files).
			WithHint("`andon show %s` names the worktree, where git can show them", session.ID)
	}
	return nil
}

func printStat(a *app, diff api.Diff) {
	var t render.Table
	for i, file := range diff.Files {
		diff.Files[i].Patch = ""
		diff.Files[i].Omitted = true
		lines := fmt.Sprintf("+%d -%d", file.Additions, file.Deletions)
		if file.Binary {
			lines = "binary"
		}
		t.Add(string(file.Change), lines, render.Rename(file.OldPath, file.Path))
	}
	if a.json {
		a.out.PrintJSON(diff)
		return
	}
	a.out.PrintTable(t)
	if diff.FilesOmitted > 0 {
		a.out.Printf("and %d more", diff.FilesOmitted)
	}
	if diff.Changes.Files > 0 {
		a.out.Printf("%s", render.Changes(diff.Changes))
	}
}

// turnRange returns the query for the checkpoints before and after a turn's work.
func turnRange(ctx context.Context, a *app, session api.Session, turn int) (api.DiffQuery, error) {
	if turn < 1 || turn > session.Turns {
		return api.DiffQuery{}, api.NotFound(codeNoSuchTurn, "there is no turn %d: the session has had %d", turn, session.Turns).
			WithHint("`andon checkpoints %s` lists what was saved", session.ID)
	}
	all, err := a.core.Checkpoints(ctx, session.ID)
	own := slices.DeleteFunc(all, func(c api.Checkpoint) bool { return !slices.Contains(c.Turns, turn) })
	if len(own) == 0 {
		a.out.Notef("turn %d changed no file, or has not been saved yet", turn)
		return api.DiffQuery{From: session.Checkpoint, To: session.Checkpoint}, err
	}
	last := own[len(own)-1]
	if len(own[0].Turns) > 1 || len(last.Turns) > 1 || last.Overlaps {
		a.out.Notef("this may have some of another turn's work: it was saved %s", render.CheckpointReason(last.CheckpointCreated))
	}
	return api.DiffQuery{From: own[0].Previous, To: last.ID}, err
}
