// Package rig connects heavy tests and benchmarks to the rigs. A rig is a private, real Docker,
// Podman, Kubernetes or QEMU that a script in scripts/rigs sets up. All tests share the rigs,
// so each must look only at the containers and pods of its own sessions.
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

// Every rig has these images.
const (
	Busybox = "rig.invalid/busybox:test" // a shell, as root
	Git     = "rig.invalid/git:test"     // also git, bash, and the libraries that Node.js needs
	NonRoot = "rig.invalid/nonroot:test" // the same, as user 1000
)

// cache is Andon's folder in the user's cache. It is found at the start, because a test may change HOME.
var cache = func() string {
	dir, _ := os.UserCacheDir()
	return filepath.Join(dir, "andon")
}()

// Rig is an engine that is running.
type Rig struct {
	Runtime string // docker or kubernetes
	dir     string
}

// Docker returns the Docker rig, and fails the test if it is not running.
func Docker(t *testing.T) Rig {
	t.Helper()
	return need(t, "docker")
}

// Podman returns the Podman rig, which serves Docker's API. It fails the test if the rig is not running.
func Podman(t *testing.T) Rig {
	t.Helper()
	r := need(t, "podman")
	r.Runtime = "docker"
	return r
}

// Kubernetes returns the Kubernetes rig, and fails the test if it is not running.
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

// Find returns the rig with this name, or an error if it is not running.
func Find(runtime string) (Rig, error) {
	r := Rig{runtime, filepath.Join(cache, "rigs", runtime)}
	if _, err := os.Stat(r.State("env")); err != nil {
		return r, fmt.Errorf("the %[1]s rig is not up: as root, run this under `scripts/rigs/with %[1]s --`", runtime)
	}
	return r, nil
}

// State returns the path of a file that exists while the rig is running.
func (r Rig) State(name string) string { return filepath.Join(r.dir, "state", name) }

func (r Rig) isDocker() bool { return r.Runtime == "docker" }

// Address returns the Docker engine's host, or the path of the cluster's kubeconfig.
func (r Rig) Address() string {
	if r.isDocker() {
		return "unix://" + r.State("docker.sock")
	}
	return r.State("kubeconfig")
}

// Config returns the runtime's table for a config file, with any extra lines.
func (r Rig) Config(image string, more ...string) string {
	key := "kubeconfig"
	if r.isDocker() {
		key = "host"
	}
	return fmt.Sprintf("[runtimes.%s]\n%s = %q\nimage = %q\n%s\n", r.Runtime, key, r.Address(), image, strings.Join(more, "\n"))
}

// Argv returns a docker or kubectl command line for the rig.
func (r Rig) Argv(args ...string) []string {
	if r.isDocker() {
		return append([]string{filepath.Join(r.dir, "pkg/usr/bin/docker"), "--host", r.Address(), "--config", r.State("client")}, args...)
	}
	return append([]string{filepath.Join(r.dir, "conda/bin/kubectl"), "--kubeconfig", r.Address(), "--cache-dir", r.State("cache")}, args...)
}

// Run runs docker or kubectl, requires that it succeeds, and returns its output.
func (r Rig) Run(t *testing.T, args ...string) string {
	t.Helper()
	return r.Feed(t, "", args...)
}

// Feed is Run with text on the standard input.
func (r Rig) Feed(t *testing.T, input string, args ...string) string {
	t.Helper()
	argv := r.Argv(args...)
	cmd := exec.Command(argv[0], argv[1:]...)
	var stderr bytes.Buffer
	cmd.Stdin = strings.NewReader(input)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	require.NoError(t, err, "%q: %s", args, &stderr)
	return strings.TrimSpace(string(output))
}

// Sandboxes returns the names of the containers or pods of a session or job, running or not.
func (r Rig) Sandboxes(t *testing.T, id string) []string {
	t.Helper()
	if r.isDocker() {
		return strings.Fields(r.Run(t, "ps", "--all", "--filter", "label=andon.id="+id, "--format", "{{.Names}}"))
	}
	return strings.Fields(r.Run(t, "get", "pods", "--all-namespaces", "--selector", "andon.id="+id, "--output", "jsonpath={.items[*].metadata.name}"))
}

// Preinstall returns a line for Config that puts this andon on the PATH of every pod, as if the image had it.
// The engine then does not need to copy andon into each pod. For Docker the line is empty.
func (r Rig) Preinstall(andon string) string {
	if r.isDocker() {
		return ""
	}
	return fmt.Sprintf(`mounts = [{host_path = %q, target = "/usr/local/bin/andon"}]`, andon)
}

// scriptPath returns the path of a file in the scripts folder.
func scriptPath(t *testing.T, name string) string {
	t.Helper()
	root, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	require.NoError(t, err)
	return filepath.Join(strings.TrimSpace(string(root)), "scripts", name)
}

// Pi is Agent for real Pi.
func (r Rig) Pi(t *testing.T) (mounts string, command []string) {
	t.Helper()
	return r.Agent(t, "pi")
}

// Agent installs a real agent. It returns a line for Config that mounts the agent read-only, along with
// any extra mounts, and the command that runs the agent in the Git image.
func (r Rig) Agent(t *testing.T, name string, more ...string) (mounts string, command []string) {
	t.Helper()
	install := exec.Command(scriptPath(t, "agents"), name)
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
