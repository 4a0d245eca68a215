package screen

const tabWidth = 8

// The terminal modes that affect drawing. All but modeInsert are DEC private modes.
const (
	modeInsert              = 4
	modeOrigin              = 6
	modeAutoWrap            = 7
	modeShowCursor          = 25
	modeAlternateLegacy     = 47
	modeAlternate           = 1047
	modeAlternateSaveCursor = 1049
)

// control handles a control character.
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
	case shiftOut, shiftIn:
		s.shifted = b == shiftOut
	}
}

// escape handles a sequence that starts with ESC, and is neither a CSI nor a string.
func (s *Screen) escape(intermediate []byte, final byte) {
	if len(intermediate) > 0 {
		// ESC ( and ESC ) choose the character sets G0 and G1.
		if set := intermediate[0] - '('; set < 2 {
			s.graphics[set] = final == '0'
		}
		return
	}
	switch final {
	case '7': // save the cursor
		s.saved = s.cursor
	case '8': // restore the cursor
		s.restore(s.saved)
	case 'D': // index
		s.lineFeed()
	case 'E': // next line
		s.x = 0
		s.lineFeed()
	case 'M': // reverse index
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

// csi handles a sequence that starts with ESC [.
func (s *Screen) csi(text []byte, final byte) {
	switch marker := s.readParams(text); {
	case marker == '?' && (final == 'h' || final == 'l'):
		for _, mode := range s.params {
			s.setMode(mode.value, final == 'h')
		}
	case marker != 0: // No other private sequence affects drawing.
	case final == 'm':
		s.pen.set(s.params)
	case final == 'h' || final == 'l':
		if s.arg(0, 0) == modeInsert {
			s.inserting = final == 'h'
		}
	default:
		s.move(final, s.arg(0, 1))
		s.edit(final, s.arg(0, 1))
	}
}

// move handles the CSI sequences that move the cursor. n is the first parameter.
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
	case 'Z': // back by n tab stops
		s.moveBy(((s.x+tabWidth-1)/tabWidth-n)*tabWidth, 0)
	case 'H', 'f':
		s.moveTo(s.arg(1, 1)-1, n-1)
	case 'd':
		s.moveTo(s.x, n-1)
	case 'r': // set the scroll region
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

// moveBy moves the cursor to column x, and down by some rows, or up if that is negative.
// It stops at the edges of the scroll region.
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

// moveTo puts the cursor at a position. In origin mode, y counts from the top of the scroll region.
func (s *Screen) moveTo(x, y int) {
	if s.origin {
		y = min(s.top+y, s.bottom)
	}
	s.x, s.y = min(x, s.cols-1), min(y, s.rows-1)
}

// edit handles the CSI sequences that change text. n is the first parameter.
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
	case final == 'L' && inRegion: // insert lines
		s.scroll(s.y, -n)
	case final == 'M' && inRegion: // delete lines
		s.scroll(s.y, n)
	case final == 'S':
		s.scroll(s.top, n)
	case final == 'T':
		s.scroll(s.top, -n)
	case final == 'b' && s.lastRune != 0: // repeat the last character
		for range min(n, s.cols-s.x) {
			s.print(s.lastRune)
		}
	}
}

// The parts of a line or a screen that can be erased, numbered as in the escape sequences.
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
	case modeOrigin:
		s.origin = on
		s.moveTo(0, 0)
	case modeAutoWrap:
		s.noWrap = !on
	case modeShowCursor:
		s.cursorHidden = !on
	case modeAlternateLegacy, modeAlternate, modeAlternateSaveCursor:
		switch {
		case on && s.primary == nil:
			s.primary = s.grid
			s.primaryCursor = s.cursor
			s.grid = make([][]cell, s.rows)
		case !on && s.primary != nil:
			s.grid = s.primary
			s.primary = nil
			if mode == modeAlternateSaveCursor {
				s.restore(s.primaryCursor)
			}
		}
	}
}
