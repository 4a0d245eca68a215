package docker

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/moby/moby/api/types/container"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/sandbox/engine"
)

// standInEngine stands in for a Docker engine with room for one container.
type standInEngine struct {
	windows atomic.Bool

	mu      sync.Mutex
	created *container.Config
	host    container.HostConfig
	state   container.State
}

func (s *standInEngine) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Api-Version", "1.47")
	if s.windows.Load() {
		w.Header().Set("Ostype", "windows")
	}
	switch call := path.Base(r.URL.Path); {
	case call == "_ping":
	case call == "create" && !s.windows.Load():
		var request container.CreateRequest
		_ = json.NewDecoder(r.Body).Decode(&request)
		s.created = request.Config
		s.host = *request.HostConfig
		s.state = container.State{}
		fmt.Fprint(w, `{"Id":"one"}`)
	case s.created == nil:
		http.Error(w, `{"message":"not found"}`, http.StatusNotFound)
	case call == "archive":
		_, _ = io.Copy(io.Discard, r.Body)
	case r.Method == http.MethodDelete:
		s.created = nil
	case call == "start" && s.host.Runtime == "broken":
		w.WriteHeader(http.StatusInternalServerError)
		fmt.Fprint(w, `{"message":"OCI runtime create failed"}`)
	case call == "start":
		s.state.Running = true
	case call == "json":
		_ = json.NewEncoder(w).Encode(container.InspectResponse{ID: "one", Config: s.created, State: &s.state})
	}
}

// useMemory kills the container if its memory limit is lower than mib.
func (s *standInEngine) useMemory(mib int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.host.Memory < mib<<20 {
		s.state = container.State{OOMKilled: true}
	}
}

func (s *standInEngine) listen(t *testing.T, socket string) {
	t.Helper()
	listener, err := net.Listen("unix", socket)
	require.NoError(t, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: s}}
	server.Start()
	t.Cleanup(server.Close)
}

// newSocketPath returns a path for an engine's socket. It also hides the user's own Docker settings.
func newSocketPath(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "andon") //nolint:usetesting // t.TempDir is too long to hold a socket
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(dir)) })
	t.Setenv("HOME", dir)
	t.Setenv("DOCKER_CONFIG", dir)
	return filepath.Join(dir, "engine")
}

func newSandbox(t *testing.T) engine.Sandbox {
	t.Helper()
	settings := config.SandboxSettings{Image: "agent", MemoryMiB: 128, StartLimitSeconds: 300}
	return engine.Sandbox{Name: "test", Owner: "test", Folder: t.TempDir(), SandboxSettings: settings}
}

// startOn starts a new sandbox on an engine. If the start succeeds, it checks that the sandbox is running.
func startOn(t *testing.T, host string) error {
	t.Helper()
	e := Engine{Config{Host: host}}
	sb := newSandbox(t)
	if err := e.Start(t.Context(), sb, func(string) {}); err != nil {
		return err
	}
	stopReason, err := e.StopReason(t.Context(), sb)
	require.NoError(t, err)
	require.Empty(t, stopReason)
	return nil
}

func TestAContainerStartsOnceTheEngineIsSwitchedToLinux(t *testing.T) {
	socket, standIn := newSocketPath(t), new(standInEngine)
	standIn.windows.Store(true)
	standIn.listen(t, socket)
	e := Engine{Config{Host: "unix://" + socket}}
	require.ErrorContains(t, e.Probe(t.Context()), "switch it to Linux containers")
	require.ErrorContains(t, startOn(t, e.config.Host), "switch it to Linux containers")

	standIn.windows.Store(false)

	require.NoError(t, e.Probe(t.Context()))
	assert.NoError(t, startOn(t, e.config.Host))
}

func TestAContainerStartsOnceHostReplacesAnSSHAddress(t *testing.T) {
	socket := newSocketPath(t)
	new(standInEngine).listen(t, socket)
	t.Setenv("DOCKER_HOST", "ssh://engine.invalid")
	require.ErrorContains(t, startOn(t, ""), "set host under [runtimes.docker] to a unix:// or tcp:// address")

	assert.NoError(t, startOn(t, "unix://"+socket))
}

func TestAContainerStartsOnceTheCertificateFolderHasTheFilesInTheHint(t *testing.T) {
	folder := filepath.Dir(newSocketPath(t))
	server := httptest.NewUnstartedServer(new(standInEngine))
	server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	server.StartTLS()
	t.Cleanup(server.Close)
	host := "tcp://" + server.Listener.Addr().String()
	t.Setenv("DOCKER_CERT_PATH", folder)
	t.Setenv("DOCKER_TLS_VERIFY", "1")
	require.ErrorContains(t, startOn(t, host), "DOCKER_CERT_PATH is a folder with ca.pem, cert.pem and key.pem")

	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	certificate := &pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}
	for name, block := range map[string]*pem.Block{"ca.pem": certificate, "cert.pem": certificate, "key.pem": {Type: "PRIVATE KEY", Bytes: key}} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), pem.EncodeToMemory(block), 0o600))
	}

	assert.NoError(t, startOn(t, host))
}

func TestAContainerThatRanOutOfMemoryIsReplacedByOneWithTheRaisedLimit(t *testing.T) {
	socket := newSocketPath(t)
	standIn := new(standInEngine)
	standIn.listen(t, socket)
	e := Engine{Config{Host: "unix://" + socket}}
	sb := newSandbox(t)
	startAndUseMemory := func() string {
		require.NoError(t, e.Start(t.Context(), sb, func(string) {}))
		standIn.useMemory(200)
		stopReason, err := e.StopReason(t.Context(), sb)
		require.NoError(t, err)
		return stopReason
	}
	require.Contains(t, startAndUseMemory(), "ran out of memory at 128 MiB, and was killed\nraise memory_mib under [runtimes.docker]")
	require.NoError(t, e.Remove(t.Context(), sb))

	sb.MemoryMiB = 256

	assert.Empty(t, startAndUseMemory())
}

func TestAContainerStartsOnceTheSettingThatStoppedItIsFixed(t *testing.T) {
	socket := newSocketPath(t)
	new(standInEngine).listen(t, socket)
	e := Engine{Config{Host: "unix://" + socket, Runtime: "broken"}}
	sb := newSandbox(t)
	err := e.Start(t.Context(), sb, func(string) {})
	require.ErrorContains(t, err, "can't start the container")
	require.ErrorContains(t, err, "OCI runtime create failed\ncheck the settings under [runtimes.docker]")

	e.config.Runtime = ""

	require.NoError(t, e.Start(t.Context(), sb, func(string) {}))
	stopReason, err := e.StopReason(t.Context(), sb)
	require.NoError(t, err)
	assert.Empty(t, stopReason)
}
