package harness

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
)

// RunWithInput is a.Run with text on the standard input.
func RunWithInput(a *Andon, stdin string, args ...string) Result {
	cmd := a.Command(args...)
	cmd.Stdin = strings.NewReader(stdin)
	return a.Spawn(cmd).Wait()
}

// InTerminal opens a terminal and types "andon COMMAND" in it. When the command ends, the shell prints "exit=CODE".
func InTerminal(a *Andon, command string) Tmux {
	terminal := a.Terminal(api.Size{Cols: 90, Rows: 20})
	terminal.Run("send-keys", `"$ANDON" `+command+`; echo "exit=$?"`, "Enter")
	return terminal
}

// RunInShell runs a bash script in a folder, requires that it succeeds, and returns its output.
// In the script, $ANDON is the binary under test.
func RunInShell(t *testing.T, a *Andon, dir, script string) string {
	t.Helper()
	cmd := a.Program("bash", "-ec", script)
	cmd.Dir = dir
	cmd.Env = append(cmd.Env, "ANDON="+a.Command().Path)
	result := a.Spawn(cmd).Wait()
	require.Zero(t, result.Code, "%s\n%s%s", script, result.Stdout, result.Stderr)
	return strings.TrimSuffix(result.Stdout, "\n")
}

// SpawnLine starts a line of bash in which andon is the binary under test. Both of the line's outputs
// go to the process's Stdout, as a user would see them. Descriptor 3 goes to its Stderr.
func SpawnLine(a *Andon, line string, env ...string) *Process {
	cmd := a.Program("bash", "-ec", `andon() { "$ANDON" "$@"; }; exec 3>&2 2>&1; `+line)
	cmd.Env = append(append(cmd.Env, "ANDON="+a.Command().Path), env...)
	return a.Spawn(cmd)
}

// MustRunLine runs a line as SpawnLine does, requires that it succeeds, and returns its output.
func MustRunLine(t *testing.T, a *Andon, line string, env ...string) string {
	t.Helper()
	result := SpawnLine(a, line, env...).Wait()
	require.Zero(t, result.Code, "%s\n%s%s", line, result.Stdout, result.Stderr)
	return strings.TrimSpace(result.Stdout)
}
