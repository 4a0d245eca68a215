package tty

import (
	"slices"
	"strings"
	"time"

	"github.com/andon/andon/internal/agent"
)

// InputLine is the state of the line on which an agent takes messages.
type InputLine int

// The states of the input line. It is always InputHidden for an agent whose profile has no PromptChar.
const (
	InputHidden InputLine = iota
	InputEmpty
	InputFilled
)

// View is a snapshot of the screen, with what the typist has recognized in it.
type View struct {
	agent.Screen
	Input InputLine
	Taken time.Time

	dialog *dialog
}

// HasDialog reports whether the screen seems to wait for an answer.
func (v View) HasDialog() bool { return v.dialog != nil }

// Text returns all of the screen's rows.
func (v View) Text() string { return strings.Join(v.Rows, "\n") }

// Shows reports whether the screen has this text, however it is wrapped.
func (v View) Shows(text string) bool {
	return strings.Contains(WithoutSpace(v.Text()), WithoutSpace(text))
}

func (v View) cursorRow() string {
	if v.CursorY < len(v.Rows) {
		return v.Rows[v.CursorY]
	}
	return ""
}

// showsSameInput reports whether the input looks as it did before. If the cursor's
// row has text, only that row is compared, because a spinner may change the others.
func (v View) showsSameInput(before View) bool {
	if v.CursorX != before.CursorX || v.CursorY != before.CursorY {
		return false
	}
	if v.cursorRow() != "" {
		return v.cursorRow() == before.cursorRow()
	}
	return slices.Equal(v.Rows, before.Rows)
}

// WithoutSpace removes all white space from a text, so that it can be compared with a wrapped copy.
func WithoutSpace(text string) string { return strings.Join(strings.Fields(text), "") }
