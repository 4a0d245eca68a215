// Package rig gives heavy tests the real engines that scripts/rigs starts. All tests share
// them, so each must look only at the containers and pods of its own sessions.
package rig

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// The images that each rig holds.
const (
	Busybox = "rig.invalid/busybox:test" // a shell, as root
	Git     = "rig.invalid/git:test"     // also git, bash, and the libraries that Node.js needs
	NonRoot = "rig.invalid/nonroot:test" // the same, as user 1000
)

// cache is found before any test changes HOME.
var cache = func() string {
	dir, _ := os.UserCacheDir()
	return filepath.Join(dir, "andon")
}()

// Rig is an engine that is up.
type Rig struct {
	Runtime string // docker or kubernetes
	dir     string
}

// Docker gives the Docker engine, and fails the test if it is not up.
func Docker(t *testing.T) Rig {
	t.Helper()
	return need(t, "docker")
}

// Podman returns the Podman that stands where a Docker engine would, and fails the test if it is not up.
func Podman(t *testing.T) Rig {
	t.Helper()
	r := need(t, "podman")
	r.Runtime = "docker"
	return r
}

// Kubernetes gives the cluster, and fails the test if it is not up.
func Kubernetes(t *testing.T) Rig {
	t.Helper()
	return need(t, "kubernetes")
}

func need(t *testing.T, runtime string) Rig {
	t.Helper()
	r, err := Find(runtime)
	require.NoError(t, err)
	return r
}

// Find gives the rig of a runtime.
func Find(runtime string) (Rig, error) {
	r := Rig{runtime, filepath.Join(cache, "rigs", runtime)}
	if _, err := os.Stat(r.State("env")); err != nil {
		return r, fmt.Errorf("the %[1]s rig is not up\nas root, run this under `scripts/rigs/with %[1]s --`", runtime)
	}
	return r, nil
}

// State names a file that lasts while the rig is up.
func (r Rig) State(name string) string { return filepath.Join(r.dir, "state", name) }

func (r Rig) isDocker() bool { return r.Runtime == "docker" }

// Address is the Docker engine's host, or the path of the cluster's kubeconfig.
func (r Rig) Address() string {
	if r.isDocker() {
		return "unix://" + r.State("docker.sock")
	}
	return r.State("kubeconfig")
}

// Config is the runtime's table for a config file, with any more lines of it.
func (r Rig) Config(image string, more ...string) string {
	key := "kubeconfig"
	if r.isDocker() {
		key = "host"
	}
	return fmt.Sprintf("[runtimes.%s]\n%s = %q\nimage = %q\n%s\n", r.Runtime, key, r.Address(), image, strings.Join(more, "\n"))
}

// Argv is the command line of docker or kubectl for the rig.
func (r Rig) Argv(args ...string) []string {
	if r.isDocker() {
		return append([]string{filepath.Join(r.dir, "pkg/usr/bin/docker"), "--host", r.Address(), "--config", r.State("client")}, args...)
	}
	return append([]string{filepath.Join(r.dir, "conda/bin/kubectl"), "--kubeconfig", r.Address(), "--cache-dir", r.State("cache")}, args...)
}

// Run runs docker or kubectl, and gives what it printed.
func (r Rig) Run(t *testing.T, args ...string) string {
	t.Helper()
	return r.Feed(t, "", args...)
}

// Feed is Run with an input.
func (r Rig) Feed(t *testing.T, input string, args ...string) string {
	t.Helper()
	argv := r.Argv(args...)
	cmd := exec.Command(argv[0], argv[1:]...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	output, err := cmd.Output()
	require.NoError(t, err, "%q: %s", args, &stderr)
	return strings.TrimSpace(string(output))
}

// Sandboxes gives the names of the containers or pods of a session or job, running or not.
func (r Rig) Sandboxes(t *testing.T, id string) []string {
	t.Helper()
	if r.isDocker() {
		return strings.Fields(r.Run(t, "ps", "--all", "--filter", "label=andon.id="+id, "--format", "{{.Names}}"))
	}
	return strings.Fields(r.Run(t, "get", "pods", "--all-namespaces", "--selector", "andon.id="+id, "--output", "jsonpath={.items[*].metadata.name}"))
}

// Preinstall gives the line of Config that has every pod find this andon on its PATH, as in an image
// that was built with it. That spares a copy into each. Docker needs none.
func (r Rig) Preinstall(andon string) string {
	if r.isDocker() {
		return ""
	}
	return fmt.Sprintf(`mounts = [{host_path = %q, target = "/usr/local/bin/andon"}]`, andon)
}

// Pi is Agent for real Pi.
func (r Rig) Pi(t *testing.T) (mounts string, command []string) {
	t.Helper()
	return r.Agent(t, "pi")
}

// Agent installs a real agent. It returns the line of Config that shows it, read-only, in the
// Git image beside any more mounts, and the command that runs it there.
func (r Rig) Agent(t *testing.T, name string, more ...string) (mounts string, command []string) {
	t.Helper()
	root, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	require.NoError(t, err)
	install := exec.Command(filepath.Join(strings.TrimSpace(string(root)), "scripts/agents"), name)
	output, err := install.CombinedOutput()
	require.NoError(t, err, "%s", output)

	agents := filepath.Join(cache, "agents")
	node, err := filepath.EvalSymlinks(filepath.Join(agents, "node"))
	require.NoError(t, err)
	key := "host_path"
	if r.isDocker() {
		key = "source"
	}
	own := fmt.Sprintf("{%[1]s = %[2]q, target = %[2]q}, {%[1]s = %[3]q, target = %[3]q}", key, agents, node)
	return "mounts = [" + strings.Join(append(more, own), ", ") + "]", []string{filepath.Join(agents, "bin", name)}
}
