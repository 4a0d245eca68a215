//go:build heavy

package engines

import (
	"crypto/sha256"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/e2e/harness/rig"
	"github.com/andon/andon/internal/sandbox/engine"
)

func TestADockerEngineThatIsDownIsNamedAndLeavesNothingToRemove(t *testing.T) {
	t.Parallel()
	r := rig.Docker(t)
	folder, err := os.MkdirTemp("", "andon") //nolint:usetesting // The path of t.TempDir is too long for a socket.
	require.NoError(t, err)
	defer os.RemoveAll(folder)
	socket := filepath.Join(folder, "docker.sock")
	f := newFixture(t, r, rig.Busybox)
	f.engine = engineOf(t, r, fmt.Sprintf("[runtimes.docker]\nhost = %q", "unix://"+socket))

	assert.ErrorContains(t, f.engine.Check(), "there is no Docker engine at "+socket)
	f.mustRefuse("there is no Docker engine")

	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	require.NoError(t, err)
	listener.SetUnlinkOnClose(false)
	defer listener.Close()
	f.StartLimitSeconds = 1
	f.mustRefuse("made no progress for 1s")

	require.NoError(t, listener.Close())
	f.StartLimitSeconds = 60
	assert.ErrorContains(t, f.engine.Probe(f.ctx), "does not answer")
	f.mustRefuse("does not answer")
}

func TestAContainerIsFoundAgainAfterDockerIsPointedElsewhere(t *testing.T) {
	r := rig.Docker(t)
	meta := fmt.Sprintf("contexts/meta/%x/meta.json", sha256.Sum256([]byte("rig")))
	settings := strings.TrimSuffix(writeFile(t, meta, fmt.Sprintf(`{"Endpoints": {"docker": {"Host": %q}}}`, r.Address())), meta)
	t.Setenv("DOCKER_CONFIG", settings)
	t.Setenv("DOCKER_CONTEXT", "rig")
	t.Setenv("DOCKER_HOST", "")
	f := newFixture(t, r, rig.Busybox)
	f.engine = engineOf(t, r, "")
	f.mustStart()
	require.Len(t, r.Sandboxes(t, f.ID), 1)

	t.Setenv("DOCKER_HOST", "unix://"+filepath.Join(settings, "none.sock"))
	require.NoError(t, f.engine.Remove(f.ctx, f.Sandbox))
	assert.Empty(t, r.Sandboxes(t, f.ID))
}

func TestAnOfflineContainerHasOnlyLoopback(t *testing.T) {
	t.Parallel()
	r := rig.Docker(t)
	const routes = "tail -n +2 /proc/net/route"
	assert.Contains(t, newFixture(t, r, rig.Busybox).mustStart().shell(routes), "eth0")
	assert.Empty(t, newFixture(t, r, rig.Busybox, "offline = true", `network = "bridge"`).mustStart().shell(routes))
}

func TestRemovingAContainerDeletesItsOwnVolumesAndKeepsTheUsers(t *testing.T) {
	t.Parallel()
	r := rig.Docker(t)
	image := "rig.invalid/volume:" + uniqueName()
	theirs := uniqueName()
	r.Feed(t, "FROM "+rig.Busybox+"\nVOLUME /data", "build", "--quiet", "--tag", image, "-")
	f := newFixture(t, r, image, `user = "4321"`, fmt.Sprintf(`mounts = [{source = %q, target = "/cache"}]`, theirs)).mustStart()
	assert.Equal(t, "4321", f.shell("touch /andon/file && id -u"))
	its := r.Run(t, "inspect", "--format", `{{range .Mounts}}{{if eq .Destination "/data"}}{{.Name}}{{end}}{{end}}`, f.Name)
	require.NotEmpty(t, its)

	require.NoError(t, f.engine.Remove(f.ctx, f.Sandbox))
	left := strings.Fields(r.Run(t, "volume", "ls", "--quiet"))
	assert.NotContains(t, left, its)
	assert.Contains(t, left, theirs)
}

func TestDockerSettingsThatTheEngineRefusesAreNamed(t *testing.T) {
	t.Parallel()
	for setting, cause := range map[string]string{
		`network = "nowhere"`: "network nowhere not found",
		`user = "stranger"`:   "stranger",
		`mounts = [{source = "/no/such/folder", target = "/cache"}]`: "/no/such/folder",
	} {
		newFixture(t, rig.Docker(t), rig.Busybox, setting).mustRefuse(cause)
	}
}

func TestTheGuestSurvivesAnUpgradeWhetherOrNotTheEngineSeesTheWorkersDisk(t *testing.T) {
	t.Parallel()
	r := rig.Docker(t)
	// The rig has its own /run, so the engine can't see this folder.
	unseen, err := os.MkdirTemp("/run", "andon") //nolint:usetesting // See above.
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(unseen) })

	for folder, mounts := range map[string]string{t.TempDir(): "1", unseen: "0"} {
		f := newFixture(t, r, rig.NonRoot)
		f.Folder = folder
		f.mustStart()
		assert.Equal(t, mounts, r.Run(t, "inspect", "--format", "{{len .Mounts}}", f.Name))
		assert.NotEmpty(t, f.shell("echo >>"+engine.GuestFile), "it can't be written")

		require.NoError(t, os.Remove(f.Guest))
		r.Run(t, "kill", f.Name)
		assert.Equal(t, "the container was killed", f.awaitStopReason())
		assert.Equal(t, "again", f.mustStart().shell("echo again"))
	}
}
