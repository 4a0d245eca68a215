package screen

const tabWidth = 8

func (s *Screen) control(b byte) {
	switch b {
	case '\b':
		s.x = max(s.x-1, 0)
	case '\t':
		s.x = max(s.x, min((s.x/tabWidth+1)*tabWidth, s.cols-1))
	case '\n', '\v', '\f':
		s.lineFeed()
	case '\r':
		s.x = 0
	case 0x0e, 0x0f:
		s.shifted = b == 0x0e
	}
}

func (s *Screen) escape(intermediate []byte, final byte) {
	if len(intermediate) > 0 {
		if set := intermediate[0] - '('; set < 2 {
			s.graphics[set] = final == '0'
		}
		return
	}
	switch final {
	case '7':
		s.saved = s.cursor
	case '8':
		s.restore(s.saved)
	case 'D':
		s.lineFeed()
	case 'E':
		s.x = 0
		s.lineFeed()
	case 'M':
		if s.y == s.top {
			s.scroll(s.top, -1)
		} else {
			s.y = max(s.y-1, 0)
		}
	case 'c':
		s.reset()
	}
}

func (s *Screen) restore(c cursor) {
	c.x, c.y = min(c.x, s.cols-1), min(c.y, s.rows-1)
	s.cursor = c
}

func (s *Screen) csi(text []byte, final byte) {
	switch marker := s.readParams(text); {
	case marker == '?' && (final == 'h' || final == 'l'):
		for _, mode := range s.params {
			s.setMode(mode.value, final == 'h')
		}
	case marker != 0:
	case final == 'm':
		s.pen.set(s.params)
	case final == 'h' || final == 'l':
		if s.arg(0, 0) == 4 {
			s.inserting = final == 'h'
		}
	default:
		s.move(final, s.arg(0, 1))
		s.edit(final, s.arg(0, 1))
	}
}

func (s *Screen) move(final byte, n int) {
	switch final {
	case 'A':
		s.moveBy(s.x, -n)
	case 'B':
		s.moveBy(s.x, n)
	case 'C':
		s.moveBy(s.x+n, 0)
	case 'D':
		s.moveBy(s.x-n, 0)
	case 'E':
		s.moveBy(0, n)
	case 'F':
		s.moveBy(0, -n)
	case 'G', '`':
		s.moveBy(n-1, 0)
	case 'Z':
		s.moveBy(((s.x+tabWidth-1)/tabWidth-n)*tabWidth, 0)
	case 'H', 'f':
		s.moveTo(s.arg(1, 1)-1, n-1)
	case 'd':
		s.moveTo(s.x, n-1)
	case 'r':
		if bottom := min(s.arg(1, s.rows), s.rows); n < bottom {
			s.top, s.bottom = n-1, bottom-1
			s.moveTo(0, 0)
		}
	case 's':
		s.saved = s.cursor
	case 'u':
		s.restore(s.saved)
	}
}

// moveBy moves to a column, and up or down by some rows. The scroll region's edges stop it.
func (s *Screen) moveBy(x, rows int) {
	top, bottom := 0, s.rows-1
	if s.y >= s.top {
		top = s.top
	}
	if s.y <= s.bottom {
		bottom = s.bottom
	}
	s.x, s.y = max(min(x, s.cols-1), 0), max(min(s.y+rows, bottom), top)
}

func (s *Screen) moveTo(x, y int) {
	if s.origin {
		y = min(s.top+y, s.bottom)
	}
	s.x, s.y = min(x, s.cols-1), min(y, s.rows-1)
}

func (s *Screen) edit(final byte, n int) {
	inRegion := s.y >= s.top && s.y <= s.bottom
	switch {
	case final == 'J':
		s.eraseScreen(s.arg(0, 0))
	case final == 'K':
		s.eraseLine(s.arg(0, 0))
	case final == 'X':
		s.erase(s.y, s.x, s.x+n)
	case final == '@':
		s.insertCells(n)
	case final == 'P':
		s.deleteCells(n)
	case final == 'L' && inRegion:
		s.scroll(s.y, -n)
	case final == 'M' && inRegion:
		s.scroll(s.y, n)
	case final == 'S':
		s.scroll(s.top, n)
	case final == 'T':
		s.scroll(s.top, -n)
	case final == 'b' && s.lastRune != 0:
		for range min(n, s.cols-s.x) {
			s.print(s.lastRune)
		}
	}
}

// The parts of a line or a screen that can be erased.
const (
	fromCursor = iota
	toCursor
	whole
)

func (s *Screen) eraseLine(part int) {
	switch part {
	case fromCursor:
		s.erase(s.y, s.x, s.cols)
	case toCursor:
		s.erase(s.y, 0, s.x+1)
	case whole:
		s.erase(s.y, 0, s.cols)
	}
}

func (s *Screen) eraseScreen(part int) {
	s.eraseLine(part)
	if part == toCursor || part == whole {
		s.eraseRows(0, s.y)
	}
	if part == fromCursor || part == whole {
		s.eraseRows(s.y+1, s.rows)
	}
}

func (s *Screen) setMode(mode int, on bool) {
	switch mode {
	case 6:
		s.origin = on
		s.moveTo(0, 0)
	case 7:
		s.noWrap = !on
	case 25:
		s.cursorHidden = !on
	case 47, 1047, 1049:
		switch {
		case on && s.primary == nil:
			s.primary, s.grid, s.primaryCursor = s.grid, make([][]cell, s.rows), s.cursor
		case !on && s.primary != nil:
			s.grid, s.primary = s.primary, nil
			if mode == 1049 {
				s.restore(s.primaryCursor)
			}
		}
	}
}
