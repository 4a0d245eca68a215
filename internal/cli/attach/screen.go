package attach

import (
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

const (
	pushTitle   = "\x1b[22;0t"
	popTitle    = "\x1b[23;0t"
	clearScreen = ansi.CursorHomePosition + ansi.EraseScreenBelow
)

// screen is the user's terminal while it shows a session. It draws on the main screen, so that the session's
// history goes into the terminal's own scrollback.
type screen struct {
	terminal  io.Writer
	filter    *filter
	clipboard *clipboard
}

// openScreen scrolls the terminal's content out of view, without erasing it.
func openScreen(terminal io.Writer, title string, rows int) *screen {
	s := &screen{terminal: terminal, filter: newFilter(), clipboard: &clipboard{}}
	s.write(pushTitle + ansi.SetWindowTitle(title) + ansi.SetModeBracketedPaste + strings.Repeat("\n", rows-1) + clearScreen)
	return s
}

// replace clears the screen, and draws a snapshot.
func (s *screen) replace(snapshot []byte) {
	reset := s.filter.resetModes() + clearScreen
	s.filter = newFilter()
	s.write(reset + string(s.filter.apply(snapshot)))
	s.filter.mayCopy = s.clipboard.followsGesture
}

// banner writes text over the top line. The next snapshot removes it.
func (s *screen) banner(text string) {
	s.write(ansi.SaveCursor + ansi.CursorHomePosition + "\x1b[0;7m " + text + " " + ansi.RestoreCursor)
}

func (s *screen) close() {
	s.write(s.filter.resetModes() + ansi.ResetModeBracketedPaste + popTitle + "\r\n" + ansi.EraseScreenBelow)
}

func (s *screen) write(text string) {
	_, _ = io.WriteString(s.terminal, text) // If the terminal is gone, reading the keyboard fails too and ends the attachment.
}

// Replay copies a raw recording to a terminal through the filter, and then restores the terminal's default modes.
func Replay(terminal io.Writer, recording io.Reader) error {
	s := &screen{terminal: terminal, filter: newFilter()}
	_, err := io.Copy(s, recording)
	s.write(s.filter.resetModes())
	return err
}

// Write draws a program's output. It never fails.
func (s *screen) Write(output []byte) (int, error) {
	s.write(string(s.filter.apply(output)))
	return len(output), nil
}
