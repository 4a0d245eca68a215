package console

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/andon/andon/internal/cli/render"
)

// PrintPatch prints a patch: unchanged to a pipe or a file, and coloured and escaped to a terminal.
func (c *Console) PrintPatch(patch string) {
	c.progress.clear()
	if !IsTerminal(os.Stdout) {
		_, _ = io.WriteString(c.stdout, patch) // stdout keeps the error
		return
	}
	inHeader := true
	for line := range strings.Lines(patch) {
		inHeader = inHeader && !strings.HasPrefix(line, "@@")
		style := patchStyle(line[0], inHeader)
		line = render.EscapeLine(strings.TrimSuffix(line, "\n"))
		if style != nil && os.Getenv("NO_COLOR") == "" {
			line = style.Styled(line)
		}
		fmt.Fprintln(c.stdout, line)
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
