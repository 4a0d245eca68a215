package harness

import (
	"crypto/rand"
	"strconv"

	"github.com/andon/andon/api"
)

// Tmux is a private tmux server with one pane.
type Tmux struct {
	a      *Andon
	socket string
}

// Terminal opens a tmux server that stands in for the user's terminal window.
// It runs a shell in which $ANDON is the binary under test.
func (a *Andon) Terminal(size api.Size) Tmux {
	a.t.Helper()
	m := Tmux{a: a, socket: a.Path(rand.Text()[:8] + ".tmux")}
	m.Run("-f", "/dev/null", "new-session", "-d", "-x", strconv.Itoa(size.Cols), "-y", strconv.Itoa(size.Rows),
		"-e", "ANDON="+a.binary, "bash", "-i")
	a.t.Cleanup(func() { m.Run("kill-server") })
	m.AwaitScreen("e2e$")
	return m
}

// Run runs a tmux command, requires that it succeeds, and returns its output.
func (m Tmux) Run(args ...string) string {
	m.a.t.Helper()
	return m.a.mustRun(m.a.Program("tmux", append([]string{"-u", "-S", m.socket}, args...)...))
}

// Format expands a format such as "#{pane_pid}".
func (m Tmux) Format(format string) string {
	m.a.t.Helper()
	return m.Run("display-message", "-p", format)
}

// Screen returns the visible text.
func (m Tmux) Screen() string {
	m.a.t.Helper()
	return m.Run("capture-pane", "-p", "-J")
}

func (m Tmux) AwaitScreen(text string) string {
	m.a.t.Helper()
	return awaitText(m.a, text, m.Screen)
}
