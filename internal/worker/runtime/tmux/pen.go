package tmux

import (
	"bytes"
	"strings"

	"github.com/andon/andon/internal/lib/lazyregexp"
)

const (
	// A capture shifts to G1 for line drawing, but never says what G1 is.
	useLineDrawing = "\x1b)0"
	resetPen       = "\x1b[0m\x0f"
)

var (
	penChange      = lazyregexp.New(`\x1b\[[0-9;:]*m|[\x0e\x0f]`)
	setsBackground = lazyregexp.New(`^\x1b\[(4[0-8]|10[0-7])[;:m]`)
	setsForeground = lazyregexp.New(`^\x1b\[([39][0-9]|5[89])[;:m]|^[\x0e\x0f]`)
)

// pen follows the style in a capture, which carries from each line to the next.
type pen struct {
	background string // the sequence that set it
	decorated  bool   // as by reverse or underline, which show on a space
}

// trim takes in a line, and gives it without the padding that would not show.
func (p *pen) trim(line string) string {
	for _, change := range penChange().FindAllString(line, -1) {
		switch {
		case change == "\x1b[49m":
			p.background = ""
		case setsBackground().MatchString(change):
			p.background = change
		case change == "\x1b[0m":
			*p = pen{}
		case !setsForeground().MatchString(change):
			p.decorated = true
		}
	}
	if *p != (pen{}) {
		return line
	}
	return strings.TrimRight(line, " ")
}

// penAfter gives what sets the style that rows end with.
func penAfter(rows []string) string {
	text := strings.Join(rows, "")
	return strings.Join(penChange().FindAllString(text[max(strings.LastIndex(text, "\x1b[0m"), 0):], -1), "")
}

func drawRows(out *bytes.Buffer, rows []string, wraps map[int]bool) {
	var ink pen
	for i, row := range rows {
		trimmed := ink.trim(row)
		switch {
		case i == len(rows)-1:
			out.WriteString(trimmed)
		case wraps[i] && ink.background == "":
			out.WriteString(row)
		case ink.background != "":
			// A row that scrolls in takes the pen's background.
			out.WriteString(trimmed + "\x1b[49m\r\n" + ink.background)
		default:
			out.WriteString(trimmed + "\r\n")
		}
	}
	out.WriteString(resetPen)
}
