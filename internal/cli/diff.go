package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
)

func (a *app) diffCommand() *cobra.Command {
	var stat bool
	var between api.DiffQuery
	var turn int
	cmd := &cobra.Command{
		Use:               "diff ID",
		Short:             "Print a session's work as a patch, committed or not",
		Example:           "  andon diff 3f\n  andon diff 3f --turn 2\n  andon diff 3f --from 1 --to 4",
		Args:              exactly(aSession),
		ValidArgsFunction: a.completeID,
	}
	cmd.RunE = a.run(func(ctx context.Context, args []string) error {
		session, err := a.find(ctx, args[0])
		if err == nil && cmd.Flags().Changed("turn") {
			between, err = a.findTurn(ctx, session, turn)
		}
		if err != nil {
			return err
		}
		return a.diff(ctx, session, between, stat)
	})
	cmd.Flags().StringVar(&between.From, "from", "", "start at this `checkpoint` (default the start of the work)")
	cmd.Flags().StringVar(&between.To, "to", "", "end at this `checkpoint` (default the files as they are now)")
	cmd.Flags().IntVar(&turn, "turn", 0, "show the work of the turn with this `number` alone")
	cmd.MarkFlagsMutuallyExclusive("turn", "from")
	cmd.MarkFlagsMutuallyExclusive("turn", "to")
	cmd.Flags().BoolVar(&stat, "stat", false, "list the files and their line counts instead")
	return cmd
}

func (a *app) diff(ctx context.Context, session api.Session, query api.DiffQuery, stat bool) error {
	a.progress.show("reading the worktree")
	diff, err := a.core.Compare(ctx, session.ID, query)
	if err != nil {
		return err
	}
	if stat {
		a.printStat(diff)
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
			incomplete++ // half of a file's patch would spoil the rest for git apply
		default:
			a.printPatch(file.Patch)
		}
	}
	if a.json {
		a.printJSON(diff)
		return nil
	}
	if incomplete > 0 {
		return fmt.Errorf("the patch is too large, and leaves out %d of %d files\n`andon show %s` names the worktree, where git can show them", incomplete, diff.Changes.Files, session.ID)
	}
	return nil
}

// printPatch is exact for a pipe or a file, and coloured and harmless for a terminal.
func (a *app) printPatch(patch string) {
	a.progress.clear()
	if !isTerminal(os.Stdout) {
		_, _ = io.WriteString(a.stdout, patch) // stdout keeps the error
		return
	}
	inHeader := true
	for line := range strings.Lines(patch) {
		inHeader = inHeader && !strings.HasPrefix(line, "@@")
		style := patchStyle(line[0], inHeader)
		line = harmlessLine(strings.TrimSuffix(line, "\n"))
		if style != nil && os.Getenv("NO_COLOR") == "" {
			line = style.Styled(line)
		}
		fmt.Fprintln(a.stdout, line)
	}
}

func patchStyle(first byte, inHeader bool) ansi.Style {
	switch {
	case inHeader:
		return ansi.Style{}.Bold()
	case first == '@':
		return ansi.Style{}.ForegroundColor(ansi.Cyan)
	case first == '+':
		return ansi.Style{}.ForegroundColor(ansi.Green)
	case first == '-':
		return ansi.Style{}.ForegroundColor(ansi.Red)
	}
	return nil
}

func (a *app) printStat(diff api.Diff) {
	var t table
	for i, file := range diff.Files {
		diff.Files[i].Patch, diff.Files[i].Omitted = "", true
		lines := fmt.Sprintf("+%d -%d", file.Additions, file.Deletions)
		if file.Binary {
			lines = "binary"
		}
		t.add(string(file.Change), lines, renameText(file.OldPath, file.Path))
	}
	if a.json {
		a.printJSON(diff)
		return
	}
	a.printTable(t)
	if diff.FilesOmitted > 0 {
		a.printf("and %d more", diff.FilesOmitted)
	}
	if diff.Changes.Files > 0 {
		a.printf("%s", changesText(diff.Changes))
	}
}
