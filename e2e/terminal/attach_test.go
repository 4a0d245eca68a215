package terminal

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

func awaitPaneSize(a *harness.Andon, s *harness.Session, size string) {
	a.Await("the size "+size, func() bool { return s.Tmux().Format("#{pane_width}x#{pane_height}") == size })
}

func TestAttachForwardsKeysAndPastesExactly(t *testing.T) {
	a := harness.Start(t)
	s := a.Puppet("-paste")
	terminal := harness.InTerminal(a, "attach "+s.ID)
	terminal.AwaitScreen("ready")

	terminal.Run("send-keys", "é世", "C-c", "C-z", "Up", "C-]", "C-]", "Enter")
	terminal.Run("set-buffer", "one\ntwo")
	terminal.Run("paste-buffer", "-p")
	terminal.Run("send-keys", "z", "C-]", "d")

	terminal.AwaitScreen("exit=0")
	s.AwaitTyped("é世\x03\x1a\x1b[A\x1d\r\x1b[200~one\rtwo\x1b[201~z")
	assert.True(t, s.Get().Status.Running())
}

func TestTheAttachedTerminalAnswersNoQuery(t *testing.T) {
	a := harness.Start(t)
	typed := a.Path("typed")
	terminal := harness.InTerminal(a, "new --attach")
	a.Await("the session", func() bool { return a.MustRun("ls", "-q") != "" })
	s := a.Session(a.MustRun("ls", "-q"))
	s.AwaitRunning()
	s.Type("echo $((6*7))x\r")
	terminal.AwaitScreen("42x")

	s.Type(`printf '\033kti''tle\033\\'; ` + harness.PuppetPath(t) + " -query -record " + typed + "\r")
	screen := terminal.AwaitScreen("ready")
	terminal.Run("send-keys", "z")

	a.Await("the key", func() bool { return strings.HasSuffix(a.ReadFile(typed), "z") })
	assert.Regexp(t, `^\x1b\[\?[\d;]+c\x1b\[\d+;\d+Rz$`, a.ReadFile(typed), "one answer to each, from the session's tmux")
	assert.NotContains(t, screen, "title")
}

func TestAttachShowsAFullScreenProgramAndRestoresTheTerminal(t *testing.T) {
	a := harness.Start(t)
	s := a.Create(api.NewSession{Command: []string{"vim", "--clean", "-n", "-c", "set mouse=a", "README.md"}})
	s.AwaitRunning()
	s.AwaitOutput("hello")
	const modes = "#{alternate_on} #{mouse_any_flag} #{keypad_cursor_flag} #{cursor_flag}"

	terminal := harness.InTerminal(a, "attach "+s.ID)
	awaitPaneSize(a, s, "90x20")
	terminal.Run("resize-window", "-x", "70", "-y", "15")
	awaitPaneSize(a, s, "70x15")
	terminal.Run("send-keys", "A", " world")
	terminal.AwaitScreen("hello world")
	a.Await("the same screen on both", func() bool {
		return terminal.Run("capture-pane", "-p") == s.Tmux().Run("capture-pane", "-p") && terminal.Format(modes) == "1 1 1 1"
	})

	terminal.Run("send-keys", "C-]", "d")
	terminal.AwaitScreen("exit=0")
	assert.Equal(t, "0 0 0 1", terminal.Format(modes))
	terminal.Run("send-keys", "stty -a", "Enter")
	assert.Regexp(t, `\sicanon\s`, terminal.AwaitScreen("echoctl"))
}

func TestAttachBuffersKeysDuringARestartAndEndsWithTheSession(t *testing.T) {
	a := harness.Start(t)
	s := a.Shell()
	terminal := harness.InTerminal(a, "attach "+s.ID)
	s.Type("echo $((6*7))x\r")
	terminal.AwaitScreen("42x")

	a.Kill()
	terminal.AwaitScreen("reconnecting")
	terminal.Run("send-keys", "echo $((6*8))x", "Enter")
	a.Restart()

	assert.NotContains(t, terminal.AwaitScreen("48x"), "reconnecting")
	terminal.Run("send-keys", "exit 5", "Enter")
	terminal.AwaitScreen("exit=5")
}

func TestAttachCanWatchAReadOnlySessionAndDetach(t *testing.T) {
	a := harness.Start(t, harness.WithStandInRuntimes())
	typed := a.Path("typed")
	terminal := harness.InTerminal(a, "new --attach --runtime readonly -- "+harness.PuppetPath(t)+" -record "+typed)
	terminal.AwaitScreen("ready")
	assert.Contains(t, terminal.Format("#{pane_title}"), "read-only")

	terminal.Run("send-keys", "x", "C-]", "d")

	terminal.AwaitScreen("exit=0")
	assert.Empty(t, a.ReadFile(typed))
}

func TestEscapeSequencesInAPatchOrARecordingDoNotReachTheTerminal(t *testing.T) {
	a := harness.Start(t)
	s := a.Create(api.NewSession{Command: []string{"sh", "-c", `printf '\033]2;owned\a\033[?1000hwords\n' | tee file`}})
	s.AwaitStatus(api.Ended)

	for command, want := range map[string]string{"diff ": `+\x1b]2;owned\a`, "logs --recording raw ": "\nwords"} {
		terminal := harness.InTerminal(a, command+s.ID)
		assert.Contains(t, terminal.AwaitScreen("exit=0"), want)
		assert.Equal(t, "0 0", terminal.Format("#{==:#{pane_title},owned} #{mouse_any_flag}"))
	}
}

func TestAttachWithoutATerminalStartsNothing(t *testing.T) {
	a := harness.Start(t)

	result := a.Run("new", "--attach")

	assert.Equal(t, 1, result.Code)
	assert.Contains(t, result.Stderr, "needs a terminal")
	assert.Empty(t, a.MustRun("ls", "-q"))
}
