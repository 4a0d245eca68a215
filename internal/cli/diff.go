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
	cmd := &cobra.Command{
		Use:               "diff ID",
		Short:             "Print a session's work as a patch, committed or not",
		Args:              oneID,
		ValidArgsFunction: a.completeID,
		RunE:              a.run(func(ctx context.Context, args []string) error { return a.diff(ctx, args[0], stat) }),
	}
	cmd.Flags().BoolVar(&stat, "stat", false, "list the files and their line counts instead")
	return cmd
}

func (a *app) diff(ctx context.Context, prefix string, stat bool) error {
	session, err := a.find(ctx, prefix)
	if err != nil {
		return err
	}
	a.progress.show("reading the worktree")
	diff, err := a.core.Diff(ctx, session.ID, "")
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
			alone, err := a.core.Diff(ctx, session.ID, file.Path)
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
