package terminal

import (
	"crypto/rand"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

// replica stands in for a viewer's terminal. It is a second tmux, to which the test writes what a viewer receives.
type replica struct {
	a    *harness.Andon
	tmux harness.Tmux
}

func newReplica(a *harness.Andon, size api.Size) replica { return replica{a, a.Terminal(size)} }

// setTitle returns the sequence that sets a terminal's title. Once the title shows, all earlier output has been drawn.
func setTitle(title string) string { return "\x1b]2;" + title + "\x1b\\" }

func awaitTitle(a *harness.Andon, tmux harness.Tmux, title string) {
	a.Await("the title "+title, func() bool { return tmux.Format("#{pane_title}") == title })
}

func feedFile(a *harness.Andon, data string) string {
	file := a.Path("feed-" + rand.Text())
	a.WriteFile(file, data)
	return file
}

// show writes data to a new pane, and returns that pane's state.
func (m replica) show(data string) paneState {
	m.tmux.Run("new-window", "sh", "-c", `stty raw -echo; cat "$0"; exec cat >/dev/null`, feedFile(m.a, data+setTitle("fed")))
	awaitTitle(m.a, m.tmux, "fed")
	return paneStateOf(m.tmux)
}

// awaitMatch waits until the viewer's output draws the same pane as the session has.
// It is for a program that gives no sign that it has finished drawing.
func (m replica) awaitMatch(t *testing.T, s *harness.Session, viewer *harness.Viewer) {
	t.Helper()
	var want, shown paneState
	defer func() { assert.Equal(t, want, shown) }() // This prints the difference if the wait fails.
	m.a.Await("the viewer to show what tmux does", func() bool {
		want = paneStateOf(s.Tmux())
		shown = m.show(viewer.Text())
		return assert.ObjectsAreEqual(want, shown)
	})
}

// paneState is everything that a pane shows, and the modes that affect how it draws later output.
type paneState struct {
	Rows  []string // some scrollback and then the screen, with each change of style written as text
	State string
}

func paneStateOf(tmux harness.Tmux) paneState {
	var format strings.Builder
	for name := range strings.FieldsSeq(`pane_width pane_height cursor_x cursor_y cursor_flag alternate_on origin_flag wrap_flag
		scroll_region_upper scroll_region_lower insert_flag keypad_flag keypad_cursor_flag mouse_any_flag mouse_sgr_flag`) {
		fmt.Fprintf(&format, "%s=#{%[1]s} ", name)
	}
	lines := strings.Split(tmux.Run("display-message", "-p", format.String(), ";", "capture-pane", "-p", "-e", "-N", "-S", "-40"), "\n")
	p := paneState{State: lines[0]}
	var current cellStyle
	for _, line := range lines[1:] {
		p.Rows = append(p.Rows, current.annotate(line))
	}
	return p
}

// cellStyle is the style in effect at one point of a capture-pane output. Captures can't be compared directly,
// because their escape sequences depend on padding that does not show.
type cellStyle struct{ attributes, foreground, background, charset string }

var capturePiece = regexp.MustCompile(`\x1b\[([0-9;:]*)m|.`)

// annotate returns a captured line with each change of style written in braces, and without blanks at the end.
func (c *cellStyle) annotate(line string) string {
	var row strings.Builder
	var last cellStyle
	shown := 0
	for _, match := range capturePiece.FindAllStringSubmatch(line, -1) {
		if c.apply(match[0], match[1]) {
			continue
		}
		style := *c
		blank := match[0] == " " && style.attributes+style.background == ""
		if blank {
			style = cellStyle{}
		}
		if style != last {
			fmt.Fprint(&row, style)
		}
		last = style
		row.WriteString(match[0])
		if !blank {
			shown = row.Len()
		}
	}
	return row.String()[:shown]
}

var (
	foregroundCode = regexp.MustCompile(`^[39][0-8](;|$)`)
	backgroundCode = regexp.MustCompile(`^(4|10)[0-8](;|$)`)
)

// apply updates the style from one piece of a capture, and reports whether that piece was a change of style.
func (c *cellStyle) apply(piece, code string) bool {
	switch {
	case piece == "\x0e":
		c.charset = "lines"
	case piece == "\x0f":
		c.charset = ""
	case code == "":
		return false
	case code == "39":
		c.foreground = ""
	case code == "49":
		c.background = ""
	case foregroundCode.MatchString(code):
		c.foreground = code
	case backgroundCode.MatchString(code):
		c.background = code
	default:
		for attribute := range strings.SplitSeq(code, ";") {
			if attribute == "0" {
				*c = cellStyle{charset: c.charset}
			} else {
				c.attributes = sortedWords(c.attributes + " " + attribute)
			}
		}
	}
	return true
}

func sortedWords(text string) string {
	return strings.Join(slices.Sorted(strings.FieldsSeq(text)), " ")
}

func firstScreen(t *testing.T, viewer *harness.Viewer) api.Screen {
	t.Helper()
	screen, ok := viewer.Frames()[0].(api.Screen)
	require.True(t, ok, "a stream starts with a screen")
	return screen
}
