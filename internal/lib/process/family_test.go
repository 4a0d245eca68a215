package process_test

import (
	"bufio"
	"fmt"
	"os/exec"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/internal/lib/process"
)

// leaveOrphan starts a shell in a POSIX session of its own, which leaves an orphan with an empty environment.
// That imitates macOS, which hides the environment of its own programs, and where no process can adopt orphans.
func leaveOrphan(t *testing.T, mark string) (shell *exec.Cmd, orphan int) {
	t.Helper()
	shell = exec.Command("/bin/sh", "-c", `(env -i /bin/sh -c 'echo $$; exec /bin/sleep 600' &) | { read pid; echo $pid; }; read stay`)
	shell.Env = []string{"PATH=/usr/bin:/bin", process.MarkVariable + "=" + mark}
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	_, err := shell.StdinPipe()
	require.NoError(t, err)
	output, err := shell.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, shell.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-shell.Process.Pid, syscall.SIGKILL) // They may have exited.
		_ = shell.Wait()
	})
	_, err = fmt.Fscan(bufio.NewReader(output), &orphan)
	require.NoError(t, err)
	return shell, orphan
}

func TestAnOrphanWithAHiddenEnvironmentIsEndedAndItsNeighbourIsNot(t *testing.T) {
	for name, familyOf := range map[string]func(mark string) *process.Family{
		"by its holder":  func(mark string) *process.Family { return process.Descendants(mark) },
		"with no holder": process.MarkedFamily,
	} {
		t.Run(name, func(t *testing.T) {
			sessions := t.TempDir()
			_, orphan := leaveOrphan(t, sessions+"/ours")
			_, neighbour := leaveOrphan(t, sessions+"/theirs")

			process.End(familyOf(sessions+"/ours").List, 0)

			assert.False(t, process.Alive(orphan))
			assert.True(t, process.Alive(neighbour))
		})
	}
}

func TestTheOrphanOfAProgramThatHasExitedIsFound(t *testing.T) {
	mark := t.TempDir() + "/ours"
	shell, orphan := leaveOrphan(t, mark)
	require.NoError(t, shell.Process.Kill())
	require.Error(t, shell.Wait())

	assert.Contains(t, process.Descendants(mark, shell.Process.Pid).List(), orphan)
}
