// Package screen follows what a terminal shows, so that a recording can hold
// keyframes. It sees every byte that a program prints, so it keeps the least
// that draws the screen again: no backscroll, and no cells past a row's end.
package screen

import (
	"slices"
	"unicode"

	"golang.org/x/text/width"
)

// maxSide is the API's largest terminal. Only someone who attaches to tmux itself can make a larger one.
const maxSide = 1000

// Screen is a terminal's state. It needs a Resize before anything else.
type Screen struct {
	cols, rows int
	state
	parser
}

// state is what a full reset forgets.
type state struct {
	grid    [][]cell
	primary [][]cell // what the alternate screen hides, while that is on
	cursor
	saved         cursor
	primaryCursor cursor // the primary screen's
	top, bottom   int    // the scroll region, inclusive
	cursorHidden  bool
	noWrap        bool
	inserting     bool
	lastRune      rune
}

type cursor struct {
	x, y     int // x is cols when the next character wraps
	pen      pen
	origin   bool
	graphics [2]bool // whether G0 and G1 draw lines
	shifted  bool    // to G1
}

// cell is blank while it has no rune.
type cell struct {
	base, mark rune // only the first combining mark is kept
	pen        pen
}

// rightHalf is the rune of the cell that a wide character spills into.
const rightHalf = -1

// Resize cuts or pads the screen. It wraps no line again, since programs that draw in place then redraw.
func (s *Screen) Resize(cols, rows int) {
	cols, rows = min(cols, maxSide), min(rows, maxSide)
	if cols == s.cols && rows == s.rows {
		return
	}
	s.grid = resizeGrid(s.grid, &s.cursor, cols, rows)
	if s.primary != nil {
		s.primary = resizeGrid(s.primary, &s.primaryCursor, cols, rows)
	}
	s.cols, s.rows, s.top, s.bottom = cols, rows, 0, rows-1
}

func resizeGrid(grid [][]cell, c *cursor, cols, rows int) [][]cell {
	fitted, above := make([][]cell, rows), max(c.y+1-rows, 0)
	copy(fitted, grid[above:])
	for y, row := range fitted {
		if len(row) > cols {
			breakWideChar(row, cols)
			fitted[y] = row[:cols]
		}
	}
	c.x, c.y = min(c.x, cols-1), c.y-above
	return fitted
}

func (s *Screen) reset() {
	s.state = state{grid: make([][]cell, s.rows), bottom: s.rows - 1}
}

// row gives a row, with at least n cells.
func (s *Screen) row(y, n int) []cell {
	if row := s.grid[y]; len(row) < n {
		s.grid[y] = append(row, make([]cell, n-len(row))...)
	}
	return s.grid[y]
}

// breakWideChar blanks a wide character that lies across the left edge of a column.
func breakWideChar(row []cell, x int) {
	if x > 0 && x < len(row) && row[x].base == rightHalf {
		row[x-1], row[x] = cell{}, cell{}
	}
}

// advance moves the cursor over n cells, and gives them to be filled.
func (s *Screen) advance(n int) []cell {
	if s.x+n > s.cols {
		if s.noWrap {
			s.x = s.cols - n
		} else {
			s.x = 0
			s.lineFeed()
		}
	}
	if s.inserting {
		s.insertCells(n)
	}
	row, x := s.row(s.y, s.x+n), s.x
	breakWideChar(row, x)
	breakWideChar(row, x+n)
	s.x += n
	return row[x : x+n]
}

// printASCII is the quick way for what most output is.
func (s *Screen) printASCII(text []byte) {
	for len(text) > 0 {
		cells := s.advance(min(len(text), max(s.cols-s.x, 1)))
		for i := range cells {
			cells[i] = cell{base: rune(text[i]), pen: s.pen}
		}
		s.lastRune, text = rune(text[len(cells)-1]), text[len(cells):]
	}
}

var lineDrawing = []rune("◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·")

func (s *Screen) drawsLines() bool { return s.graphics[0] && !s.shifted || s.graphics[1] && s.shifted }

func (s *Screen) print(r rune) {
	if s.drawsLines() && r >= '`' && r <= '~' {
		r = lineDrawing[r-'`']
	}
	n := widthOf(r)
	if n == 0 {
		s.combine(r)
		return
	}
	if n > s.cols {
		return
	}
	cells := s.advance(n)
	cells[n-1] = cell{base: rightHalf, pen: s.pen}
	cells[0], s.lastRune = cell{base: r, pen: s.pen}, r
}

func widthOf(r rune) int {
	switch {
	case r < 0x300 || r >= '─' && r <= '▟':
		return 1
	case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		return 0
	}
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

func (s *Screen) combine(mark rune) {
	row, x := s.grid[s.y], s.x-1
	if x > 0 && x < len(row) && row[x].base == rightHalf {
		x--
	}
	if x >= 0 && x < len(row) && row[x].mark == 0 {
		row[x].mark = mark
	}
}

// erase blanks the cells from one column up to another, in the pen's background.
func (s *Screen) erase(y, from, to int) {
	blank, row := cell{pen: pen{background: s.pen.background}}, s.grid[y]
	breakWideChar(row, from)
	to = min(to, s.cols)
	if blank == (cell{}) && to >= len(row) {
		s.grid[y] = row[:min(from, len(row))]
		return
	}
	row = s.row(y, to)
	breakWideChar(row, to)
	for x := from; x < to; x++ {
		row[x] = blank
	}
}

func (s *Screen) eraseRows(from, to int) {
	for y := from; y < to; y++ {
		s.erase(y, 0, s.cols)
	}
}

func (s *Screen) insertCells(n int) {
	row, n := s.row(s.y, s.cols), min(n, s.cols-s.x)
	breakWideChar(row, s.x)
	breakWideChar(row, s.cols-n)
	copy(row[s.x+n:], row[s.x:])
	clear(row[s.x : s.x+n])
	s.erase(s.y, s.x, s.x+n)
}

func (s *Screen) deleteCells(n int) {
	row, n := s.row(s.y, s.cols), min(n, s.cols-s.x)
	breakWideChar(row, s.x)
	breakWideChar(row, s.x+n)
	copy(row[s.x:], row[s.x+n:])
	clear(row[s.cols-n:])
	s.erase(s.y, s.cols-n, s.cols)
}

// scroll moves the rows from top to the region's bottom up by n, or down if that is negative.
func (s *Screen) scroll(top, n int) {
	rows := s.grid[top : s.bottom+1]
	n = max(min(n, len(rows)), -len(rows))
	if n > 0 {
		rotate(rows, n)
		s.eraseRows(s.bottom+1-n, s.bottom+1)
	} else {
		rotate(rows, len(rows)+n)
		s.eraseRows(top, top-n)
	}
}

// rotate moves the first n rows to the end, where their cells are used again.
func rotate(rows [][]cell, n int) {
	if n == 1 {
		first := rows[0]
		rows[copy(rows, rows[1:])] = first
		return
	}
	slices.Reverse(rows[:n])
	slices.Reverse(rows[n:])
	slices.Reverse(rows)
}

func (s *Screen) lineFeed() {
	if s.y == s.bottom {
		s.scroll(s.top, 1)
	} else {
		s.y = min(s.y+1, s.rows-1)
	}
}
