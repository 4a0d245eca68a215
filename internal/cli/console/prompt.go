package console

import (
	"bufio"
	"fmt"
	"os"
	"strings"
)

// Prompt asks the user questions on the terminal.
type Prompt struct {
	answers *bufio.Scanner
}

// NewPrompt returns a prompt that reads from stdin. It returns false if there is no terminal to ask on.
func NewPrompt() (*Prompt, bool) {
	if !IsTerminal(os.Stdin) || !IsTerminal(os.Stderr) {
		return nil, false
	}
	return &Prompt{answers: bufio.NewScanner(os.Stdin)}, true
}

// Ask prints a question on stderr, and returns the line that the user types. It returns "" at the end of input.
func (p *Prompt) Ask(question string) string {
	fmt.Fprint(os.Stderr, question)
	if !p.answers.Scan() {
		return ""
	}
	return strings.TrimSpace(p.answers.Text())
}
