//go:build heavy

package microvm

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A plain file with the owner and mode of /dev/kvm stands in for it, and a script stands in for QEMU.
func TestAMachineBootsOnKVMOnceTheUserHasTheGroup(t *testing.T) {
	const userID, kvmGroup, deviceVariable = 54321, 54322, "ANDON_TEST_KVM"
	if device := os.Getenv(deviceVariable); device != "" {
		kvmDevice = device
		f := newFixture(t)
		f.scriptQEMU("boot")
		f.config.Image = f.Image
		f.config.Accelerator = acceleratorKVM
		require.NoError(t, f.Probe(f.ctx))
		require.NoError(t, f.start())
		require.Equal(t, []string{"Booting with QEMU on KVM"}, f.steps)
		return
	}
	if os.Getuid() != 0 {
		t.Skip("only root can run a process as another user")
	}
	home, err := os.MkdirTemp("", "andon") //nolint:usetesting // t.TempDir is too long to hold a socket
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(home)) })
	require.NoError(t, os.Chown(home, userID, userID))
	device := filepath.Join(home, "kvm")
	require.NoError(t, os.WriteFile(device, nil, 0o600))
	require.NoError(t, os.Chown(device, 0, kvmGroup))
	require.NoError(t, os.Chmod(device, 0o660))
	// A process gets its groups when it starts, so each attempt needs a new process.
	bootAsUser := func(groups ...uint32) (string, error) {
		cmd := exec.CommandContext(t.Context(), "/proc/self/exe", "-test.run=^"+t.Name()+"$")
		cmd.Dir = home
		cmd.Env = []string{"HOME=" + home, "TMPDIR=" + home, "PATH=" + os.Getenv("PATH"), deviceVariable + "=" + device}
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: userID, Gid: userID, Groups: groups}}
		output, err := cmd.CombinedOutput()
		return string(output), err
	}
	output, err := bootAsUser()
	require.Error(t, err)
	require.Contains(t, output, "join the group kvm, log in again")

	output, err = bootAsUser(kvmGroup)
	assert.NoError(t, err, output)
}
