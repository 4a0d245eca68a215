package render

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// columnGap is the space between two columns.
const columnGap = 2

// Table aligns columns by their width on screen, which text/tabwriter gets wrong for CJK and emoji.
type Table struct {
	rows [][]string
	// Fit keeps each row on one line of a terminal, by shortening cells and hiding columns.
	// Without it nothing is hidden, and the last column wraps.
	Fit bool
	// optional has the headings of the columns that Fit may hide, the least useful first.
	optional []string
}

// Add adds a row, and escapes its cells.
func (t *Table) Add(cells ...string) {
	for i, cell := range cells {
		cells[i] = Escape(cell)
	}
	t.rows = append(t.rows, cells)
}

// DropEmptyColumns removes the columns that have only a heading.
func (t *Table) DropEmptyColumns() {
	for column := range slices.Backward(t.rows[0]) {
		if !slices.ContainsFunc(t.rows[1:], func(row []string) bool { return row[column] != "" }) {
			for i, row := range t.rows {
				t.rows[i] = slices.Delete(row, column, column+1)
			}
		}
	}
}

// Lines lays the table out for a screen of this width. A width of zero means no limit.
func (t *Table) Lines(screen int) (lines []string) {
	widths := t.widths()
	if t.Fit && screen > 0 && len(widths) > 0 {
		widths = fitColumns(widths, screen, t.optionalColumns())
	}
	for _, row := range t.rows {
		var line strings.Builder
		for i, cell := range row[:len(row)-1] {
			if widths[i] != hiddenColumn {
				cell = ansi.Truncate(cell, widths[i], "…")
				line.WriteString(cell + strings.Repeat(" ", widths[i]-ansi.StringWidth(cell)+columnGap))
			}
		}
		last := row[len(row)-1]
		indent := ansi.StringWidth(line.String())
		if t.Fit {
			last = ansi.Truncate(last, widths[len(row)-1], "…")
		}
		lead := line.String()
		for _, part := range wrapWords(last, screen-indent) {
			lines = append(lines, strings.TrimRight(lead+part, " "))
			lead = strings.Repeat(" ", indent)
		}
	}
	return lines
}

// widths returns the width of each column's widest cell.
func (t *Table) widths() (widths []int) {
	for _, row := range t.rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], ansi.StringWidth(cell))
		}
	}
	return widths
}

func (t *Table) optionalColumns() (columns []int) {
	for _, heading := range t.optional {
		if column := slices.Index(t.rows[0], heading); column >= 0 {
			columns = append(columns, column)
		}
	}
	return columns
}

// wrapWords breaks text only at spaces, so that a path or a link can still be copied. It does not wrap if the
// width is too small to be readable.
func wrapWords(text string, width int) []string {
	if width < readableColumn {
		return []string{text}
	}
	words := strings.Split(text, " ")
	lines := words[:1:1]
	for _, word := range words[1:] {
		joined := lines[len(lines)-1] + " " + word
		if word == "" || ansi.StringWidth(joined) <= width {
			lines[len(lines)-1] = joined
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// AddFact adds a row for each line that is not empty. Only the first of these rows has name in its first column.
func (t *Table) AddFact(name string, lines ...string) {
	for _, line := range lines {
		if line != "" {
			t.Add(name, line)
			name = ""
		}
	}
}
