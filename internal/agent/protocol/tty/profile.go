package tty

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/andon/andon/internal/agent"
)

// Manners are what is known of one agent's terminal.
type Manners struct {
	// Command matches the start of a text that it would run in a shell, and
	// OpenEnd an end that would swallow the Enter. A space defuses either.
	Command, OpenEnd func() *regexp.Regexp
	CancelKey        string
	// InsertMode matches, below the input line, the sign of a vim mode that the first CancelKey only leaves.
	InsertMode func() *regexp.Regexp
	// InputMark starts its input line, in the first column. Ctrl-C empties that line.
	InputMark string
	// ShowsCursor says that it hides the cursor whenever keys go elsewhere than that line.
	ShowsCursor bool
	// IsLoading knows an input line that is shown ahead of the start-up dialogs.
	IsLoading func(agent.Screen) bool
	// HooksHint tells the user how to make the agent run Andon's hooks, if it has hooks.
	HooksHint string
}

func (m Manners) isCommand(text string) bool {
	return m.Command != nil && m.Command().MatchString(text)
}

func (m Manners) defuse(text string) string {
	if m.isCommand(text) {
		text = " " + text
	}
	if m.OpenEnd != nil && m.OpenEnd().MatchString(text) {
		text += " "
	}
	return text
}

// InputLine is the state of the line on which an agent takes messages.
type InputLine int

// The states. Only an agent with an InputMark is ever seen to have the line.
const (
	InputHidden InputLine = iota
	InputEmpty
	InputFilled
)

func (m Manners) inputLine(screen agent.Screen) InputLine {
	if m.InputMark == "" || m.ShowsCursor && !screen.CursorVisible || screen.CursorY >= len(screen.Rows) {
		return InputHidden
	}
	const indent = "  " // of the mark and its space, and of every further row
	for y, row := range slices.Backward(screen.Rows[:screen.CursorY+1]) {
		text, marked := strings.CutPrefix(row, m.InputMark)
		isHint := strings.TrimSpace(text) == "" || screen.Faint[y] != ""
		switch {
		case marked && y == screen.CursorY && screen.CursorX == len(indent) && isHint:
			return InputEmpty
		case marked && screen.CursorX >= len(indent):
			return InputFilled
		case row != "" && !strings.HasPrefix(row, indent):
			return InputHidden
		}
	}
	return InputHidden
}

// View is a screen, with what the courier makes of it.
type View struct {
	agent.Screen
	Input InputLine
	Taken time.Time

	dialog *dialog
}

// HasDialog reports whether the screen seems to wait for an answer.
func (v View) HasDialog() bool { return v.dialog != nil }

// Text is all of the screen's rows.
func (v View) Text() string { return strings.Join(v.Rows, "\n") }

// Shows reports whether the screen has this text, however it is wrapped.
func (v View) Shows(text string) bool { return strings.Contains(squeeze(v.Text()), squeeze(text)) }

func (v View) cursorRow() string {
	if v.CursorY < len(v.Rows) {
		return v.Rows[v.CursorY]
	}
	return ""
}

// showsSameInput leaves out the rest of the screen if it can, since a spinner may be there.
func (v View) showsSameInput(before View) bool {
	if v.CursorX != before.CursorX || v.CursorY != before.CursorY {
		return false
	}
	if v.cursorRow() != "" {
		return v.cursorRow() == before.cursorRow()
	}
	return slices.Equal(v.Rows, before.Rows)
}
