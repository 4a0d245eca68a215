// Package console is the CLI's standard input and output: results, notices, progress, prompts and piped text. It
// escapes control characters in what it prints, since agents choose much of that text. Start at Console.
package console

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/andon/andon/internal/cli/render"
)

// NotePrefix starts the first line of a notice or an error, and NoteIndent starts its other lines.
const (
	NotePrefix = "andon: "
	NoteIndent = "       "
)

// Console prints a command's results on stdout, and its notices and progress on stderr.
type Console struct {
	stdout   *stickyWriter
	progress *progress
}

// New returns a console for this process's stdout and stderr.
func New() *Console {
	return &Console{
		stdout:   &stickyWriter{Writer: os.Stdout},
		progress: &progress{animated: IsTerminal(os.Stderr)},
	}
}

// Stdout returns the writer for output that must not be escaped, such as a patch or a recording.
func (c *Console) Stdout() io.Writer { return c.stdout }

// Err returns the first error in writing to stdout. Nothing is written after it.
func (c *Console) Err() error { return c.stdout.err }

// ShowProgress shows on stderr what the command is waiting for, until the next step or the next print.
func (c *Console) ShowProgress(step string) { c.progress.show(step) }

// ClearProgress removes the current step.
func (c *Console) ClearProgress() { c.progress.clear() }

// stickyWriter remembers its first error, so that a full disk fails the command without a check after every print.
type stickyWriter struct {
	io.Writer
	err error
}

func (w *stickyWriter) Write(p []byte) (n int, _ error) {
	if w.err == nil {
		n, w.err = w.Writer.Write(p)
	}
	return n, w.err
}

// Printf prints one line of the result, with control characters escaped.
func (c *Console) Printf(format string, args ...any) {
	c.progress.clear()
	fmt.Fprintln(c.stdout, render.Escape(fmt.Sprintf(format, args...)))
}

// PrintJSON prints a value as one line of JSON.
func (c *Console) PrintJSON(value any) {
	c.progress.clear()
	encoder := json.NewEncoder(c.stdout)
	encoder.SetEscapeHTML(false)
	c.stdout.err = cmp.Or(c.stdout.err, encoder.Encode(value))
}

// Notef prints a notice on stderr. Use it for anything that is not part of the result.
func (c *Console) Notef(format string, args ...any) {
	c.progress.clear()
	lead := NotePrefix
	for line := range strings.Lines(fmt.Sprintf(format, args...)) {
		line = strings.TrimRight(line, "\r\n")
		if line != "" {
			fmt.Fprintln(os.Stderr, lead+render.EscapeLine(line))
			lead = NoteIndent
		}
	}
}

// IsTerminal reports whether a file is a terminal.
func IsTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// PrintTable prints a table, laid out for the terminal's width if stdout is one.
func (c *Console) PrintTable(t render.Table) {
	screen, _, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil {
		screen = 0
	}
	for _, line := range t.Lines(screen) {
		c.Printf("%s", line)
	}
}
