//go:build heavy

//nolint:thelper // The functions that are passed to onEach are tests, not helpers.
package engines

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/andon/andon/e2e/harness/rig"
)

// reconfigure reads a new config, as the next start of a session does. It keeps the guest unless the config names one.
func (f *fixture) reconfigure(settings ...string) {
	f.t.Helper()
	guest := f.Guest
	f.engine = engineOf(f.t, f.rig, f.rig.Config(rig.Busybox, settings...))
	f.SandboxSettings = f.engine.Settings()
	f.Guest = cmp.Or(f.Guest, guest)
}

func TestAnImageThatLacksAndonStartsOnceEitherHintIsFollowed(t *testing.T) {
	onEach(t, func(t *testing.T, r rig.Rig) {
		f := newFixture(t, r, rig.Busybox)
		guest := f.Guest
		require.NoError(t, os.Chmod(guest, 0o755))
		f.Guest = ""
		f.mustRefuse("set guest under [runtimes." + r.Runtime + "]")

		f.reconfigure(fmt.Sprintf("guest = %q", guest))
		assert.Equal(t, "up", f.mustStart().shell("echo up"))

		// A mount stands in for an image that was built with andon on its PATH.
		source := map[string]string{"docker": "source", "kubernetes": "host_path"}[r.Runtime]
		built := newFixture(t, r, rig.Busybox, fmt.Sprintf(`mounts = [{%s = %q, target = "/usr/local/bin/andon"}]`, source, guest))
		built.Guest = ""
		assert.Equal(t, "up", built.mustStart().shell("echo up"))
	})
}

func TestAPodStartsOnceTheKubectlCommandInItsHintWorks(t *testing.T) {
	t.Parallel()
	r := rig.Kubernetes(t)
	down := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer down.Close()
	file := writeFile(t, "my kubeconfig", "")
	pointAt := func(server string) {
		kubeconfig, err := clientcmd.LoadFromFile(r.Address())
		require.NoError(t, err)
		if server != "" {
			kubeconfig.Clusters["rig"].Server = server
		}
		require.NoError(t, clientcmd.WriteToFile(*kubeconfig, file))
	}
	pointAt(strings.Replace(down.URL, "http", "https", 1))
	f := newFixture(t, r, rig.Busybox)
	f.engine = engineOf(t, r, strings.Replace(r.Config(f.Image), r.Address(), file, 1))
	err := f.start()
	require.ErrorContains(t, err, "does not answer")
	require.ErrorContains(t, err, "--kubeconfig")
	runHint := func() error {
		cmd := exec.CommandContext(f.ctx, "/bin/sh", "-c", strings.Split(err.Error(), "`")[1])
		cmd.Env = []string{"HOME=" + t.TempDir(), "PATH=" + filepath.Dir(r.Argv()[0])}
		return cmd.Run()
	}
	require.Error(t, runHint(), "the command must check the cluster that is down")

	pointAt("")

	require.NoError(t, runHint())
	assert.Equal(t, "up", f.mustStart().shell("echo up"))
}

func TestAPodThatMadeNoProgressStartsOnceItsSettingsAreFixed(t *testing.T) {
	t.Parallel()
	r := rig.Kubernetes(t)
	f := newFixture(t, r, rig.Busybox, `node_selector = {disk = "none"}`, "start_limit_seconds = 5")
	f.mustRefuse("the settings under [runtimes.kubernetes], where start_limit_seconds")

	f.reconfigure()

	assert.Equal(t, "up", f.mustStart().shell("echo up"))
}

// A node label stands in for room in the cluster, and kubectl for whatever deletes a pod that waits for it.
func TestAPodThatWasDeletedAsItStartedStartsOnceTheClusterHasRoom(t *testing.T) {
	t.Parallel()
	r := rig.Kubernetes(t)
	label := "room-" + uniqueName()
	f := newFixture(t, r, rig.Busybox, fmt.Sprintf(`node_selector = {%s = "yes"}`, label))
	failed := make(chan error, 1)
	go func() { failed <- f.start() }()
	f.await("the pod", func() bool { return len(r.Sandboxes(t, f.ID)) > 0 })
	r.Run(t, "delete", "pod", f.Name)
	require.ErrorContains(t, <-failed, "see that the cluster has room, and try again")

	r.Run(t, "label", "nodes", "--all", label+"=yes")

	assert.Equal(t, "up", f.mustStart().shell("echo up"))
}

func TestASandboxStartsOnceItsImageIsNamed(t *testing.T) {
	onEach(t, func(t *testing.T, r rig.Rig) {
		f := newFixture(t, r, "")
		f.mustRefuse("set image under [runtimes." + r.Runtime + "]")

		f.reconfigure()

		assert.Equal(t, "up", f.mustStart().shell("echo up"))
	})
}

func TestASandboxStartsOnceAnotherOwnersSandboxOfThatNameIsRemoved(t *testing.T) {
	onEach(t, func(t *testing.T, r rig.Rig) {
		theirs := newFixture(t, r, rig.Busybox).mustStart()
		f := newFixture(t, r, rig.Busybox)
		f.Name = theirs.Name
		f.Owner = "another"
		require.ErrorContains(t, f.start(), "remove it")

		require.NoError(t, theirs.engine.Remove(theirs.ctx, theirs.Sandbox))

		assert.Equal(t, "up", f.mustStart().shell("echo up"))
	})
}

func TestASandboxStartsOnceARefusedSettingIsRemoved(t *testing.T) {
	onEach(t, func(t *testing.T, r rig.Rig) {
		setting := map[string]string{"docker": `network = "nowhere"`, "kubernetes": `runtime_class = "none"`}[r.Runtime]
		f := newFixture(t, r, rig.Busybox, setting)
		f.mustRefuse("the settings under [runtimes." + r.Runtime + "]")

		f.reconfigure()

		assert.Equal(t, "up", f.mustStart().shell("echo up"))
	})
}

func TestAPodStartsOnceItsNamespaceIsMade(t *testing.T) {
	t.Parallel()
	r := rig.Kubernetes(t)
	namespace := "test-" + uniqueName()
	f := newFixture(t, r, rig.Busybox, fmt.Sprintf("namespace = %q", namespace))
	f.mustRefuse("there is no namespace "+namespace, "make it")

	r.Run(t, "create", "namespace", namespace)

	assert.Equal(t, "up", f.mustStart().shell("echo up"))
}
