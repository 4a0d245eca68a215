package tmux

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/andon/andon/api"
)

// modes pairs what tmux tells of a pane with what puts a fresh terminal in that state.
var modes = []struct{ format, value, sequence string }{
	{"cursor_flag", "0", "\x1b[?25l"},
	{"wrap_flag", "0", "\x1b[?7l"},
	{"insert_flag", "1", "\x1b[4h"},
	{"keypad_cursor_flag", "1", "\x1b[?1h"},
	{"keypad_flag", "1", "\x1b="},
	{"mouse_standard_flag", "1", "\x1b[?1000h"},
	{"mouse_button_flag", "1", "\x1b[?1002h"},
	{"mouse_all_flag", "1", "\x1b[?1003h"},
	{"mouse_utf8_flag", "1", "\x1b[?1005h"},
	{"mouse_sgr_flag", "1", "\x1b[?1006h"},
}

// captureCommands give the replies that parseCapture reads, in this order.
var captureCommands = []string{
	"display-message -p -t " + pane + " '#{pane_width} #{pane_height} #{cursor_x} #{cursor_y} " +
		"#{scroll_region_upper} #{scroll_region_lower} #{origin_flag} #{alternate_on} #{alternate_saved_x} #{alternate_saved_y}'",
	"display-message -p -t " + pane + " '" + modeFormats() + "'",
	fmt.Sprintf("capture-pane -p -e -t %s -N -S -%d", pane, api.Backscroll),
	// Joined, rows lose the background that erasing gave them. So this only tells which of them wrap.
	fmt.Sprintf("capture-pane -p -t %s -J -S -%d", pane, api.Backscroll),
	"capture-pane -p -e -t " + pane + " -N -a -q",
	"capture-pane -p -t " + pane + " -P -C",
}

func modeFormats() string {
	var formats strings.Builder
	for _, mode := range modes {
		formats.WriteString("#{" + mode.format + "},")
	}
	return formats.String()
}

type point struct{ x, y int }

// capture is a pane at one moment.
type capture struct {
	api.Size
	cursor, savedCursor point
	top, bottom         int // the scroll region
	origin, alternate   bool
	modes               []string

	history []string
	rows    []string
	joined  []string // the text of both, with each wrapped line whole
	primary []string // the rows behind the alternate screen
	pending []byte   // a half-received escape sequence
}

func parseCapture(replies [][]string) (c capture, err error) {
	first := func(reply []string) string { return strings.Join(reply, "") }
	_, err = fmt.Sscan(first(replies[0]), &c.Cols, &c.Rows, &c.cursor.x, &c.cursor.y,
		&c.top, &c.bottom, &c.origin, &c.alternate, &c.savedCursor.x, &c.savedCursor.y)
	c.modes = strings.Split(first(replies[1]), ",")
	if above := len(replies[2]) - c.Rows; above >= 0 && c.Rows > 0 {
		c.history, c.rows = replies[2][:above], replies[2][above:]
	}
	c.joined, c.primary, c.pending = replies[3], replies[4], unescape([]byte(first(replies[5])))
	if err != nil || len(c.modes) < len(modes) || c.Cols < 1 || c.cursor.y < 0 || c.cursor.y >= len(c.rows) {
		return c, fmt.Errorf("tmux described its pane as %q", replies[:2])
	}
	return c, nil
}

// drawScreen makes the bytes that bring a fresh terminal to the captured state.
func drawScreen(replies [][]string) (api.Screen, error) {
	c, err := parseCapture(replies)
	if err != nil {
		return api.Screen{}, err
	}
	var out bytes.Buffer
	out.WriteString(useLineDrawing)
	if c.alternate {
		if len(c.history) > 0 {
			drawRows(&out, c.history, findWrappedRows(c.history, c.joined, c.Cols))
			out.WriteString("\r\n")
		}
		drawRows(&out, c.primary, nil)
		if c.savedCursor.y < c.Rows {
			moveTo(&out, c.savedCursor)
		}
		out.WriteString("\x1b[?1049h\x1b[H" + penAfter(c.history))
		drawRows(&out, c.rows, nil)
	} else {
		rows := slices.Concat(c.history, c.rows)
		drawRows(&out, rows, findWrappedRows(rows, c.joined, c.Cols))
	}
	c.placeCursor(&out)
	for i, mode := range modes {
		if c.modes[i] == mode.value {
			out.WriteString(mode.sequence)
		}
	}
	out.Write(c.pending)
	return api.Screen{Data: out.Bytes(), Size: c.Size}, nil
}

// findWrappedRows finds the rows that run on into the next, so that a long URL is drawn whole. It
// takes only full rows, so a mistake changes nothing that shows.
func findWrappedRows(rows, joined []string, cols int) map[int]bool {
	letters := strings.NewReplacer(" ", "", "\t", "", "\x0e", "", "\x0f", "").Replace
	found, rest, runsOn := map[int]bool{}, letters(strings.Join(joined, "\n")), false
	for i, row := range rows {
		text, follows := letters(ansi.Strip(row)), true
		if text != "" {
			rest, follows = strings.CutPrefix(strings.TrimLeft(rest, "\n"), text)
		}
		if text != "" && follows && runsOn {
			found[i-1] = true
		}
		runsOn = text != "" && follows && !strings.HasPrefix(rest, "\n") && ansi.StringWidth(row) == cols
	}
	return found
}

func (c capture) placeCursor(out *bytes.Buffer) {
	cursor, margins := c.cursor, c.origin || c.top != 0 || c.bottom != c.Rows-1
	if margins {
		fmt.Fprintf(out, "\x1b[%d;%dr", c.top+1, c.bottom+1)
	}
	if c.origin {
		out.WriteString("\x1b[?6h")
		cursor.y -= c.top
	}
	switch {
	case cursor.x < c.Cols:
		moveTo(out, cursor)
	case margins || cursor.y < c.Rows-1 || strings.HasSuffix(ansi.Strip(c.rows[c.cursor.y]), " "):
		// The cursor is past the last column, about to wrap. Only writing the row gets it there.
		moveTo(out, point{0, cursor.y})
		out.WriteString(penAfter(slices.Concat(c.history, c.rows[:c.cursor.y])) + c.rows[c.cursor.y] + resetPen)
	}
}

func moveTo(out *bytes.Buffer, to point) { fmt.Fprintf(out, "\x1b[%d;%dH", to.y+1, to.x+1) }
