// Package screen is a small terminal emulator. It runs in the holder, and tracks what the terminal shows
// so that a recording can have keyframes. It processes every byte that a program prints, so it keeps only
// what is needed to redraw the screen: no scrollback, and no cells past the end of a row's text.
//
// Start reading at Screen.Feed in parse.go, and Screen.Draw in draw.go.
package screen

import (
	"slices"
	"unicode"

	"golang.org/x/text/width"
)

// maxSide is the most columns or rows that the API allows. Only a user who attaches to tmux directly can exceed it.
const maxSide = 1000

// Screen is the state of a terminal. Call Resize before any other method.
type Screen struct {
	cols, rows int
	state
	parser
}

// state is the part of a Screen that a full reset clears.
type state struct {
	grid    [][]cell
	primary [][]cell // the primary screen's grid while the alternate screen is on, and otherwise nil
	cursor
	saved         cursor
	primaryCursor cursor // the cursor from before the alternate screen was turned on
	top, bottom   int    // the scroll region, inclusive
	cursorHidden  bool
	noWrap        bool
	inserting     bool
	lastRune      rune
}

type cursor struct {
	x, y     int // x equals cols when the next character will wrap
	pen      pen
	origin   bool    // whether rows count from the top of the scroll region
	graphics [2]bool // whether the character sets G0 and G1 are the line-drawing set
	shifted  bool    // whether G1 is in use instead of G0
}

// cell is one position on the screen. It is blank if base is 0.
type cell struct {
	base, combining rune // only the first combining mark is kept
	pen             pen
}

// rightHalf is the base of the second cell of a wide character.
const rightHalf = -1

// Resize cuts or pads the screen. It does not rewrap lines, because full-screen programs redraw after a resize anyway.
func (s *Screen) Resize(cols, rows int) {
	cols, rows = min(cols, maxSide), min(rows, maxSide)
	if cols == s.cols && rows == s.rows {
		return
	}
	s.grid = resizeGrid(s.grid, &s.cursor, cols, rows)
	if s.primary != nil {
		s.primary = resizeGrid(s.primary, &s.primaryCursor, cols, rows)
	}
	s.cols, s.rows = cols, rows
	s.top, s.bottom = 0, rows-1
}

// resizeGrid returns the grid at a new size. It drops rows from the top if that is needed to keep the cursor on the screen.
func resizeGrid(grid [][]cell, c *cursor, cols, rows int) [][]cell {
	fitted := make([][]cell, rows)
	above := max(c.y+1-rows, 0)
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

// row returns a row, and first pads it to at least n cells.
func (s *Screen) row(y, n int) []cell {
	if row := s.grid[y]; len(row) < n {
		s.grid[y] = append(row, make([]cell, n-len(row))...)
	}
	return s.grid[y]
}

// breakWideChar blanks a wide character whose right half is in column x, because an edit there would split it.
func breakWideChar(row []cell, x int) {
	if x > 0 && x < len(row) && row[x].base == rightHalf {
		row[x-1], row[x] = cell{}, cell{}
	}
}

// advance moves the cursor past the next n cells, wrapping if needed, and returns those cells to be filled.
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
	x := s.x
	row := s.row(s.y, x+n)
	breakWideChar(row, x)
	breakWideChar(row, x+n)
	s.x += n
	return row[x : x+n]
}

// printASCII is the fast path for printable ASCII, which is most output.
func (s *Screen) printASCII(text []byte) {
	for len(text) > 0 {
		cells := s.advance(min(len(text), max(s.cols-s.x, 1)))
		for i := range cells {
			cells[i] = cell{base: rune(text[i]), pen: s.pen}
		}
		s.lastRune = rune(text[len(cells)-1])
		text = text[len(cells):]
	}
}

// lineDrawing has the characters that ` to ~ stand for in the line-drawing character set.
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
	cells[0] = cell{base: r, pen: s.pen}
	s.lastRune = r
}

// widthOf returns how many cells a character takes.
func widthOf(r rune) int {
	switch {
	case r < 0x300 || r >= '─' && r <= '▟': // Latin and box drawing are common, and need no table lookup.
		return 1
	case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		return 0
	}
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

// combine attaches a combining mark to the character before the cursor.
func (s *Screen) combine(combining rune) {
	row := s.grid[s.y]
	x := s.x - 1
	if x > 0 && x < len(row) && row[x].base == rightHalf {
		x--
	}
	if x >= 0 && x < len(row) && row[x].combining == 0 {
		row[x].combining = combining
	}
}

// erase blanks the columns [from, to) of a row. They keep the pen's background colour.
func (s *Screen) erase(y, from, to int) {
	blank := cell{pen: pen{background: s.pen.background}}
	row := s.grid[y]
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
	row := s.row(s.y, s.cols)
	n = min(n, s.cols-s.x)
	breakWideChar(row, s.x)
	breakWideChar(row, s.cols-n)
	copy(row[s.x+n:], row[s.x:])
	clear(row[s.x : s.x+n])
	s.erase(s.y, s.x, s.x+n)
}

func (s *Screen) deleteCells(n int) {
	row := s.row(s.y, s.cols)
	n = min(n, s.cols-s.x)
	breakWideChar(row, s.x)
	breakWideChar(row, s.x+n)
	copy(row[s.x:], row[s.x+n:])
	clear(row[s.cols-n:])
	s.erase(s.y, s.cols-n, s.cols)
}

// scroll moves the rows between top and the bottom of the scroll region up by n, or down if n is negative.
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

// rotate moves the first n rows to the end, so that their memory is reused.
func rotate(rows [][]cell, n int) {
	if n == 1 {
		first := rows[0]
		copy(rows, rows[1:])
		rows[len(rows)-1] = first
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
