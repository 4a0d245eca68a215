package render

import "slices"

const (
	// hiddenColumn is the width of a column that is not shown.
	hiddenColumn = -1
	// readableColumn is the minimum width of a column while there are still optional columns to hide.
	readableColumn = 18
	// narrowestColumn is the minimum width after that. It still fits a session id.
	narrowestColumn = 8
)

// layout has the width of each column.
type layout []int

// fitColumns returns column widths that fit a screen. The first column, which is a name, is never shortened. The
// last, which is a title, keeps two fifths of the screen as long as any other column can shrink.
func fitColumns(natural []int, screen int, optional []int) []int {
	l := layout(slices.Clone(natural))
	last := len(natural) - 1
	l[last] = min(l[last], screen*2/5)
	l.narrow(screen, readableColumn)
	for _, column := range optional {
		if l.total() > screen {
			l[column] = hiddenColumn
		}
	}
	l.narrow(screen, narrowestColumn)
	for column := last - 1; column > 0 && l.total() > screen; column-- {
		l[column] = hiddenColumn
	}
	// Any room that is left goes back to the columns that were shortened, starting with the title.
	for column := last; column >= 0; column-- {
		if l[column] != hiddenColumn {
			l[column] = max(min(natural[column], l[column]+screen-l.total()), min(natural[column], 1))
		}
	}
	return l
}

func (l layout) total() int {
	total := -columnGap
	for _, width := range l {
		if width != hiddenColumn {
			total += width + columnGap
		}
	}
	return total
}

// narrow shrinks the widest of the middle columns until the layout fits, or none is wider than minWidth.
func (l layout) narrow(screen, minWidth int) {
	if len(l) < 3 {
		return
	}
	middle := l[1 : len(l)-1]
	for l.total() > screen && slices.Max(middle) > minWidth {
		middle[slices.Index(middle, slices.Max(middle))]--
	}
}
