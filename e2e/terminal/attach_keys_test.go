package terminal

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

// keyCode asks terminfo what a terminal sends for a key.
func keyCode(t *testing.T, term, key string) string {
	t.Helper()
	code, err := exec.CommandContext(t.Context(), "tput", "-T", term, key).Output()
	require.NoError(t, err, "%s of %s", key, term)
	return string(code)
}

func TestAttachSendsKeysAsTheSessionsTerminfoSays(t *testing.T) {
	a := harness.Start(t)
	s := a.Puppet()
	terminal := harness.InTerminal(a, "attach "+s.ID)
	terminal.AwaitScreen("ready")
	sessionTerm := strings.TrimSpace(s.Tmux().Run("show-options", "-gv", "default-terminal"))

	// These are Home and End outside application mode, which terminfo does not describe.
	sent := []string{"\x1b[H", "\x1b[F"}
	want := []string{keyCode(t, sessionTerm, "khome"), keyCode(t, sessionTerm, "kend")}
	for _, term := range []string{"xterm-256color", "rxvt-unicode", "linux"} {
		for key := range strings.FieldsSeq("khome kend kich1 kdch1 kpp knp kf1 kf2 kf3 kf4 kf5 kf12") {
			sent = append(sent, keyCode(t, term, key))
			want = append(want, keyCode(t, sessionTerm, key))
		}
	}
	terminal.Run("send-keys", "-l", strings.Join(sent, ""))

	s.AwaitTyped(strings.Join(want, ""))
}

func TestAttachLetsAProgramCopyOnlyAfterAKeyAndNeverRead(t *testing.T) {
	a := harness.Start(t)
	gate := a.Path("gate")
	// The texts are "unasked" and "chosen".
	s := a.Create(api.NewSession{Command: []string{"sh", "-c", `echo ready; until [ -e "$0" ]; do sleep 0.05; done
		printf '\033]52;c;dW5hc2tlZA==\007tried\n'; read _
		printf '\033]52;c;Y2hvc2Vu\007\033]52;c;?\007copied\n'; read answer; echo "answer=$answer."; read _`, gate}})
	s.AwaitRunning()
	terminal := harness.InTerminal(a, "attach "+s.ID)
	terminal.Run("set", "-s", "set-clipboard", "on")
	terminal.AwaitScreen("ready")

	a.WriteFile(gate, "")
	terminal.AwaitScreen("tried")
	assert.Empty(t, terminal.Run("list-buffers"))

	terminal.Run("send-keys", "Enter")
	terminal.AwaitScreen("copied")
	assert.Equal(t, "chosen", strings.TrimSpace(terminal.Run("list-buffers", "-F", "#{buffer_sample}")))
	terminal.Run("send-keys", "Enter")
	terminal.AwaitScreen("answer=.")
}
