package holder

import (
	"strings"

	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/lib/lazyregexp"
)

// captureToken matches one of the three things that capture-pane -e prints:
// a style (group 1 has its codes), a hyperlink, or text (group 2).
var captureToken = lazyregexp.New(`\x1b\[([\d;:]*)m|\x1b\][^\x1b]*\x1b\\|([^\x1b\x0e\x0f]+)`)

// parseRows turns the lines of capture-pane -e into plain text, and collects the faint and the inverse text of each row.
func parseRows(captured []string) agent.Screen {
	var screen agent.Screen
	var style textStyle // A style continues from one row to the next.
	for _, line := range captured {
		var row, faint, inverse string
		for _, token := range captureToken().FindAllStringSubmatch(line, -1) {
			codes, text := token[1], token[2]
			style.apply(strings.Split(codes, ";"))
			row += text
			if style.faint {
				faint += text
			}
			if style.inverse {
				inverse += text
			}
		}
		screen.Rows = append(screen.Rows, strings.TrimRight(row, " "))
		screen.Faint = append(screen.Faint, faint)
		screen.Inverse = append(screen.Inverse, inverse)
	}
	return screen
}

// textStyle has the two styles that drivers look at.
type textStyle struct{ faint, inverse bool }

// apply updates the style with the codes of one SGR sequence.
func (s *textStyle) apply(codes []string) {
	for _, code := range codes {
		switch code {
		case "0":
			*s = textStyle{}
		case "2", "22":
			s.faint = code == "2"
		case "7", "27":
			s.inverse = code == "7"
		case "38", "48", "58":
			return // The remaining numbers describe a colour, and are not codes.
		}
	}
}
