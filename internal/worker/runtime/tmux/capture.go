package tmux

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/andon/andon/api"
)

// Capture implements runtime.Terminal.
func (r *Runtime) Capture(ctx context.Context, id string) (screen api.Screen, err error) {
	err = r.withControl(id, func(c *controlClient) error {
		replies, err := c.run(ctx, captureCommands...)
		if err != nil {
			return err
		}
		screen, err = drawScreen(replies)
		return err
	})
	return screen, err
}

// modes lists the terminal modes that a screen restores. If tmux expands the format
// to the value, the sequence puts a fresh terminal in the same mode.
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

// captureCommands are the tmux commands that describe a pane. parseCapture reads their replies in this order.
var captureCommands = []string{
	"display-message -p -t " + pane + " '#{pane_width} #{pane_height} #{cursor_x} #{cursor_y} " +
		"#{scroll_region_upper} #{scroll_region_lower} #{origin_flag} #{alternate_on} #{alternate_saved_x} #{alternate_saved_y}'",
	"display-message -p -t " + pane + " '" + modeFormats() + "'",
	fmt.Sprintf("capture-pane -p -e -t %s -N -S -%d", pane, api.Backscroll),
	// With -J, rows lose the background colour that erasing gave them. So this capture is used only to find wrapped rows.
	fmt.Sprintf("capture-pane -p -t %s -J -S -%d", pane, api.Backscroll),
	"capture-pane -p -e -t " + pane + " -N -a -q", // the primary screen, if it is hidden
	"capture-pane -p -t " + pane + " -P -C",       // an unfinished escape sequence
}

func modeFormats() string {
	var formats strings.Builder
	for _, mode := range modes {
		formats.WriteString("#{" + mode.format + "},")
	}
	return formats.String()
}

type point struct{ x, y int }

// capture is the state of a pane at one moment.
type capture struct {
	api.Size
	cursor, savedCursor point
	top, bottom         int // the scroll region
	origin, alternate   bool
	modes               []string

	history []string
	rows    []string
	joined  []string // the plain text of history and rows, with wrapped rows joined into one line
	primary []string // the primary screen, while the alternate screen is on
	pending []byte   // an unfinished escape sequence
}

func parseCapture(replies [][]string) (c capture, err error) {
	oneLine := func(reply []string) string { return strings.Join(reply, "") }
	_, err = fmt.Sscan(oneLine(replies[0]), &c.Cols, &c.Rows, &c.cursor.x, &c.cursor.y,
		&c.top, &c.bottom, &c.origin, &c.alternate, &c.savedCursor.x, &c.savedCursor.y)
	c.modes = strings.Split(oneLine(replies[1]), ",")
	if above := len(replies[2]) - c.Rows; above >= 0 && c.Rows > 0 {
		c.history, c.rows = replies[2][:above], replies[2][above:]
	}
	c.joined = replies[3]
	c.primary = replies[4]
	c.pending = unescape([]byte(oneLine(replies[5])))
	if err != nil || len(c.modes) < len(modes) || c.Cols < 1 || c.cursor.y < 0 || c.cursor.y >= len(c.rows) {
		return c, fmt.Errorf("tmux described its pane as %q", replies[:2])
	}
	return c, nil
}

// drawScreen returns the output that brings a fresh terminal to the captured state.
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

// findWrappedRows returns the indexes of the rows that wrap into the next one, so that a long URL is drawn as one line.
// It returns only rows that fill the whole width, so a wrong guess changes nothing visible.
func findWrappedRows(rows, joined []string, cols int) map[int]bool {
	withoutBlanks := strings.NewReplacer(" ", "", "\t", "", "\x0e", "", "\x0f", "").Replace
	found := map[int]bool{}
	rest := withoutBlanks(strings.Join(joined, "\n")) // the joined text that no row has matched yet
	previousWraps := false
	for i, row := range rows {
		text := withoutBlanks(ansi.Strip(row))
		matched := false
		if text != "" {
			rest, matched = strings.CutPrefix(strings.TrimLeft(rest, "\n"), text)
		}
		if matched && previousWraps {
			found[i-1] = true
		}
		previousWraps = matched && !strings.HasPrefix(rest, "\n") && ansi.StringWidth(row) == cols
	}
	return found
}

// placeCursor restores the scroll region, origin mode and the cursor's position.
func (c capture) placeCursor(out *bytes.Buffer) {
	cursor := c.cursor
	margins := c.origin || c.top != 0 || c.bottom != c.Rows-1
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
		// The cursor is past the last column, about to wrap. Only writing the row again can put it there.
		moveTo(out, point{0, cursor.y})
		out.WriteString(penAfter(slices.Concat(c.history, c.rows[:c.cursor.y])) + c.rows[c.cursor.y] + resetPen)
	}
}

func moveTo(out *bytes.Buffer, to point) { fmt.Fprintf(out, "\x1b[%d;%dH", to.y+1, to.x+1) }
