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

// Terminal opens a stand-in for the user's terminal window, with a shell in
// it that has the binary under test in $ANDON.
func (a *Andon) Terminal(size api.Size) Tmux {
	a.t.Helper()
	m := Tmux{a: a, socket: a.Path(rand.Text()[:8] + ".tmux")}
	m.Run("-f", "/dev/null", "new-session", "-d", "-x", strconv.Itoa(size.Cols), "-y", strconv.Itoa(size.Rows),
		"-e", "ANDON="+a.binary, "bash", "-i")
	a.t.Cleanup(func() { m.Run("kill-server") })
	m.AwaitScreen("e2e$")
	return m
}

// Run runs a tmux command, which must succeed.
func (m Tmux) Run(args ...string) string {
	m.a.t.Helper()
	return m.a.mustRun(m.a.Program("tmux", append([]string{"-u", "-S", m.socket}, args...)...))
}

// Format expands a format such as "#{pane_pid}".
func (m Tmux) Format(format string) string {
	m.a.t.Helper()
	return m.Run("display-message", "-p", format)
}

// Screen gives the visible text.
func (m Tmux) Screen() string {
	m.a.t.Helper()
	return m.Run("capture-pane", "-p", "-J")
}

func (m Tmux) AwaitScreen(text string) string {
	m.a.t.Helper()
	return m.a.awaitText(text, m.Screen)
}
