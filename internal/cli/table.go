package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

// minLastColumn is how much of the last column is kept, even if the line then wraps.
const minLastColumn = 24

// table lines up columns by their width on screen, which text/tabwriter
// gets wrong for CJK and emoji.
type table struct {
	rows [][]string
	fit  bool // on a terminal, shorten the last column to keep each row on one line
}

func (t *table) add(cells ...string) {
	for i, cell := range cells {
		cells[i] = harmless(cell)
	}
	t.rows = append(t.rows, cells)
}

// dropEmptyColumns takes out those that have only a heading.
func (t *table) dropEmptyColumns() {
	for column := range slices.Backward(t.rows[0]) {
		if !slices.ContainsFunc(t.rows[1:], func(row []string) bool { return row[column] != "" }) {
			for i, row := range t.rows {
				t.rows[i] = slices.Delete(row, column, column+1)
			}
		}
	}
}

func (c *console) printTable(t table) {
	screen, _, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil || !t.fit {
		screen = 0
	}
	for _, line := range t.lines(screen) {
		c.printf("%s", line)
	}
}

// lines lays the table out for a screen of this width, or with zero for none.
func (t *table) lines(screen int) (lines []string) {
	widths := map[int]int{}
	for _, row := range t.rows {
		for i, cell := range row {
			widths[i] = max(widths[i], ansi.StringWidth(cell))
		}
	}
	for _, row := range t.rows {
		var line strings.Builder
		for i, cell := range row[:len(row)-1] {
			line.WriteString(cell + strings.Repeat(" ", widths[i]-ansi.StringWidth(cell)+2))
		}
		last := row[len(row)-1]
		if screen > 0 {
			last = ansi.Truncate(last, max(screen-ansi.StringWidth(line.String()), minLastColumn), "…")
		}
		lines = append(lines, strings.TrimRight(line.String()+last, " "))
	}
	return lines
}
