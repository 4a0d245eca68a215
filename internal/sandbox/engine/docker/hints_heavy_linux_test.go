//go:build heavy

package docker

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAContainerStartsOnceTheUserHasTheGroupOrAnEngineOfTheirOwn(t *testing.T) {
	const user, dockerGroup, hostVariable = 54321, 54322, "ANDON_TEST_ENGINE"
	if host := os.Getenv(hostVariable); host != "" {
		require.NoError(t, startOn(t, host))
		return
	}
	if os.Getuid() != 0 {
		t.Skip("only root can run a process as another user")
	}
	shared := newSocketPath(t)
	home := filepath.Dir(shared)
	require.NoError(t, os.Chown(home, user, user))
	rootless := filepath.Join(home, "rootless")
	for socket, owner := range map[string]int{shared: 0, rootless: user} {
		new(standInEngine).listen(t, socket)
		require.NoError(t, os.Chown(socket, owner, dockerGroup))
		require.NoError(t, os.Chmod(socket, 0o660))
	}
	// A process gets its groups when it starts, so each attempt needs a new process.
	startAsUser := func(socket string, groups ...uint32) (string, error) {
		cmd := exec.CommandContext(t.Context(), "/proc/self/exe", "-test.run=^"+t.Name()+"$")
		cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "TMPDIR=" + home, hostVariable + "=unix://" + socket}
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: user, Gid: user, Groups: groups}}
		output, err := cmd.CombinedOutput()
		return string(output), err
	}
	output, err := startAsUser(shared)
	require.Error(t, err)
	require.Contains(t, output, "join the docker group and log in again, or run a rootless engine")

	output, err = startAsUser(shared, dockerGroup)
	require.NoError(t, err, output)
	output, err = startAsUser(rootless)
	assert.NoError(t, err, output)
}
