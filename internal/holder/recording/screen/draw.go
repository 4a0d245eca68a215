package screen

import (
	"fmt"
	"unicode/utf8"
)

const (
	enterAlternateScreen = "\x1b[?1049h"
	saveCursor           = "\x1b7"
	enableOriginMode     = "\x1b[?6h"
	hideCursor           = "\x1b[?25l"
	disableAutoWrap      = "\x1b[?7l"
	enableInsertMode     = "\x1b[4h"
)

// Draw appends the output that brings a fresh terminal of the same size to this state, including any
// unfinished escape sequence. For a fresh screen it appends nothing.
// Once the result is longer than budget bytes, the remaining rows are left blank.
func (s *Screen) Draw(out []byte, budget int) []byte {
	d := drawing{out: out, cols: s.cols, budget: budget}
	if s.primary != nil {
		d.grid(s.primary)
		d.cursor(s.primaryCursor)
		d.text(enterAlternateScreen)
		d.cursor(cursor{})
	}
	d.grid(s.grid)
	if s.saved != (cursor{}) {
		d.cursor(s.saved)
		d.text(saveCursor)
		d.cursor(cursor{})
	}
	top := 0
	if s.top != 0 || s.bottom != s.rows-1 {
		d.out = fmt.Appendf(d.out, "\x1b[%d;%dr", s.top+1, s.bottom+1)
		d.current.x, d.current.y = 0, 0 // Setting the scroll region moves the cursor home.
	}
	if s.origin {
		d.text(enableOriginMode)
		top = s.top
		d.current.x, d.current.y = 0, 0 // Turning origin mode on also moves the cursor home.
	}
	d.finalCursor(s.cursor, s.grid[s.y], max(s.y-top, 0))
	d.textIf(s.cursorHidden, hideCursor)
	d.textIf(s.noWrap, disableAutoWrap)
	d.textIf(s.inserting, enableInsertMode)
	return append(d.out, s.pending...)
}

// drawing is the output of Draw so far, and the cursor that a terminal has after that output.
type drawing struct {
	out          []byte
	current      cursor
	cols, budget int
}

func (d *drawing) text(text string) { d.out = append(d.out, text...) }

func (d *drawing) textIf(wanted bool, text string) {
	if wanted {
		d.text(text)
	}
}

func (d *drawing) moveTo(x, y int) {
	if x != d.current.x || y != d.current.y {
		d.out = fmt.Appendf(d.out, "\x1b[%d;%dH", y+1, x+1)
		d.current.x, d.current.y = x, y
	}
}

func (d *drawing) pen(p pen) {
	if p != d.current.pen {
		d.out = p.appendTo(d.out)
		d.current.pen = p
	}
}

func (d *drawing) grid(grid [][]cell) {
	for y, row := range grid {
		for len(row) > 0 && row[len(row)-1] == (cell{}) {
			row = row[:len(row)-1]
		}
		if len(row) > 0 && len(d.out) < d.budget {
			d.cells(0, y, row)
		}
	}
}

func (d *drawing) cells(x, y int, cells []cell) {
	d.moveTo(x, y)
	for _, c := range cells {
		if c.base == rightHalf {
			continue
		}
		d.pen(c.pen)
		d.out = utf8.AppendRune(d.out, max(c.base, ' '))
		if c.combining != 0 {
			d.out = utf8.AppendRune(d.out, c.combining)
		}
	}
	d.current.x += len(cells)
}

func (d *drawing) cursor(c cursor) {
	d.moveTo(min(c.x, d.cols-1), c.y)
	d.style(c)
}

// finalCursor puts the cursor where the program left it, on row y. No sequence moves the cursor
// past the last column, so for that position it writes the row's last character again.
func (d *drawing) finalCursor(c cursor, row []cell, y int) {
	switch last := d.cols - 1; {
	case c.x <= last:
		d.moveTo(c.x, y)
	case len(row) <= last:
		d.cells(last, y, []cell{{}})
	case row[last].base == rightHalf:
		d.cells(last-1, y, row[last-1:])
	default:
		d.cells(last, y, row[last:])
	}
	d.style(c)
}

// style selects the cursor's pen and character sets.
func (d *drawing) style(c cursor) {
	d.pen(c.pen)
	for set, name := range []string{"\x1b(", "\x1b)"} {
		d.textIf(c.graphics[set] && !d.current.graphics[set], name+"0")
		d.textIf(!c.graphics[set] && d.current.graphics[set], name+"B")
	}
	d.textIf(c.shifted && !d.current.shifted, "\x0e")
	d.textIf(!c.shifted && d.current.shifted, "\x0f")
	d.current.graphics = c.graphics
	d.current.shifted = c.shifted
}
