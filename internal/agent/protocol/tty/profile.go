package tty

import (
	"regexp"
	"slices"
	"strings"

	"github.com/andon/andon/internal/agent"
)

// Profile describes one agent's terminal interface. Only CancelKey is required.
type Profile struct {
	// CancelKey is the key that interrupts the agent, by its tmux name.
	CancelKey string
	// ShellCommand matches the start of a message that the agent would run in a shell. Such a message gets a leading space.
	ShellCommand func() *regexp.Regexp
	// UnfinishedEnd matches the end of a message after which the agent would not treat Enter as "send". Such a message gets a trailing space.
	UnfinishedEnd func() *regexp.Regexp
	// PromptChar is the character in the first column of the agent's input line.
	// Set it only for an agent that clears that line on Ctrl-C.
	PromptChar string
	// InsertMode matches the text, below the input line, that shows vim's insert mode. In that mode the first CancelKey only leaves the mode.
	InsertMode func() *regexp.Regexp
	// CursorShowsFocus is true if the agent hides the cursor whenever keys would not go to the input line.
	CursorShowsFocus bool
	// IsLoading recognizes a screen that shows the input line although start-up dialogs may still follow.
	IsLoading func(agent.Screen) bool
	// HooksHint tells the user how to make the agent run Andon's hooks, if it has hooks.
	HooksHint string
}

func (p Profile) isShellCommand(text string) bool {
	return p.ShellCommand != nil && p.ShellCommand().MatchString(text)
}

// escape adds the spaces that make the agent treat a text as an ordinary message.
func (p Profile) escape(text string) string {
	if p.isShellCommand(text) {
		text = " " + text
	}
	if p.UnfinishedEnd != nil && p.UnfinishedEnd().MatchString(text) {
		text += " "
	}
	return text
}

// inputLine finds the state of the input line, by searching upwards from the cursor for PromptChar.
func (p Profile) inputLine(screen agent.Screen) InputLine {
	if p.PromptChar == "" || p.CursorShowsFocus && !screen.CursorVisible || screen.CursorY >= len(screen.Rows) {
		return InputHidden
	}
	const indent = "  " // the width of the prompt character and its space, by which further rows of input are indented
	for y, row := range slices.Backward(screen.Rows[:screen.CursorY+1]) {
		text, hasPrompt := strings.CutPrefix(row, p.PromptChar)
		isBlankOrPlaceholder := strings.TrimSpace(text) == "" || screen.Faint[y] != ""
		switch {
		case hasPrompt && y == screen.CursorY && screen.CursorX == len(indent) && isBlankOrPlaceholder:
			return InputEmpty
		case hasPrompt && screen.CursorX >= len(indent):
			return InputFilled
		case row != "" && !strings.HasPrefix(row, indent):
			return InputHidden
		}
	}
	return InputHidden
}
