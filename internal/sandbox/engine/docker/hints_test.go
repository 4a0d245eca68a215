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
		_ = json.NewDecoder(r.Body).Decode(&s.created)
		fmt.Fprint(w, `{"Id":"one"}`)
	case s.created == nil:
		http.Error(w, `{"message":"not found"}`, http.StatusNotFound)
	case call == "archive":
		_, _ = io.Copy(io.Discard, r.Body)
	case call == "start":
		s.state.Running = true
	case call == "json":
		_ = json.NewEncoder(w).Encode(container.InspectResponse{ID: "one", Config: s.created, State: &s.state})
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

// startOn starts a new sandbox on an engine. If the start succeeds, it checks that the sandbox is running.
func startOn(t *testing.T, host string) error {
	t.Helper()
	e := Engine{Config{Host: host}}
	sb := engine.Sandbox{Name: "test", Owner: "test", Folder: t.TempDir(), SandboxSettings: config.SandboxSettings{Image: "agent", StartLimitSeconds: 300}}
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
