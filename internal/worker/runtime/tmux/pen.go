package tmux

import (
	"bytes"
	"strings"

	"github.com/andon/andon/internal/lib/lazyregexp"
)

const (
	// useLineDrawing makes G1 the line-drawing character set. A capture shifts to G1, but never defines it.
	useLineDrawing  = "\x1b)0"
	resetPen        = resetStyle + "\x0f" // This also shifts back to G0.
	resetStyle      = "\x1b[0m"
	resetBackground = "\x1b[49m"
)

var (
	penChange      = lazyregexp.New(`\x1b\[[0-9;:]*m|[\x0e\x0f]`)
	setsBackground = lazyregexp.New(`^\x1b\[(4[0-8]|10[0-7])[;:m]`)
	setsForeground = lazyregexp.New(`^\x1b\[([39][0-9]|5[89])[;:m]|^[\x0e\x0f]`)
)

// pen tracks the style in a capture, where a style continues from one line to the next.
type pen struct {
	background string // the sequence that set it
	decorated  bool   // whether an effect is on that could show on a space, such as reverse or underline
}

// trim updates the pen with a line's styles. It returns the line without its trailing spaces, unless the style makes them visible.
func (p *pen) trim(line string) string {
	for _, change := range penChange().FindAllString(line, -1) {
		switch {
		case change == resetBackground:
			p.background = ""
		case setsBackground().MatchString(change):
			p.background = change
		case change == resetStyle:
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

// penAfter returns the sequences that select the style in effect at the end of the rows.
func penAfter(rows []string) string {
	text := strings.Join(rows, "")
	lastReset := max(strings.LastIndex(text, resetStyle), 0)
	return strings.Join(penChange().FindAllString(text[lastReset:], -1), "")
}

// drawRows writes the rows with a line break between them, except after those that wrap.
func drawRows(out *bytes.Buffer, rows []string, wraps map[int]bool) {
	var style pen
	for i, row := range rows {
		trimmed := style.trim(row)
		switch {
		case i == len(rows)-1:
			out.WriteString(trimmed)
		case wraps[i] && style.background == "":
			out.WriteString(row)
		case style.background != "":
			// A row that scrolls in would get the current background, so turn that off for the line break.
			out.WriteString(trimmed + resetBackground + "\r\n" + style.background)
		default:
			out.WriteString(trimmed + "\r\n")
		}
	}
	out.WriteString(resetPen)
}
