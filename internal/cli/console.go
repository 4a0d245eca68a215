package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/term"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
)

// What the first line of a note or an error starts with, and what the others do.
const (
	noteLead   = "andon: "
	noteIndent = "       "
)

// console is where commands print.
type console struct {
	stdout   *stickyWriter
	progress *progress
}

func newConsole() *console {
	return &console{stdout: &stickyWriter{Writer: os.Stdout}, progress: &progress{animated: isTerminal(os.Stderr)}}
}

// stickyWriter keeps its first error, so that a full disk fails the command
// without a check at every print.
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

// printf prints a line of the result.
func (c *console) printf(format string, args ...any) {
	c.progress.clear()
	fmt.Fprintln(c.stdout, harmless(fmt.Sprintf(format, args...)))
}

// printJSON prints a value on one line.
func (c *console) printJSON(value any) {
	c.progress.clear()
	encoder := json.NewEncoder(c.stdout)
	encoder.SetEscapeHTML(false)
	c.stdout.err = cmp.Or(c.stdout.err, encoder.Encode(value))
}

// notef tells the user something that is not part of the result.
func (c *console) notef(format string, args ...any) {
	c.progress.clear()
	lead := noteLead
	for line := range strings.Lines(fmt.Sprintf(format, args...)) {
		line = strings.TrimRight(line, "\r\n")
		if line != "" {
			fmt.Fprintln(os.Stderr, lead+harmlessLine(line))
			lead = noteIndent
		}
	}
}

// report prints an error: its cause, and under that the next step.
func (a *app) report(err error) {
	switch {
	case remote() && api.AsProblem(err).Status == http.StatusUnauthorized:
		a.notef("the core refused the token in %s\nit may be mistyped or revoked; an operator makes one with `andon token create --role operator`, or a lesser role", client.TokenVariable)
	case api.HasCode(err, api.CodeDatabaseAway):
		// The core's own hint is about a header, which a command cannot repeat.
		a.notef("%s\na change may have been made: once the database is back, check with %s before you try again", api.AsProblem(err).Detail, a.suggest("logs"))
	case !errors.Is(err, client.ErrNoCore):
		a.notef("%v", err)
	case remote():
		a.notef("%v\nstart it, or check %s", err, client.URLVariable)
	default:
		a.notef("%v\nstart it with %s, or %s", err, a.suggest(), a.suggest("serve"))
	}
}

// harmless spells out the characters that would drive a terminal or reorder a
// line. Titles, file names and output are an agent's to choose.
func harmless(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// harmlessLine is harmless for prose and code, where a tab only indents.
func harmlessLine(line string) string { return harmless(strings.ReplaceAll(line, "\t", "    ")) }

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }
