//go:build heavy

package sandboxes

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/rig"
)

// engine is a real sandbox runtime, with what the tests need to use it.
type engine struct {
	runtime   string
	config    func(more ...string) string     // returns the runtime's table for the config file
	expose    func(server string) string      // returns the URL at which a sandbox reaches a server of the test
	sandboxes func(sessionID string) []string // lists a session's sandboxes, running or not
}

func containerEngine(t *testing.T, r rig.Rig, image string) engine {
	t.Helper()
	return engine{
		runtime:   r.Runtime,
		config:    func(more ...string) string { return r.Config(image, more...) },
		expose:    func(server string) string { return r.Expose(t, server) },
		sandboxes: func(id string) []string { return r.Sandboxes(t, id) },
	}
}

func microVMEngine(t *testing.T, a *harness.Andon) engine {
	t.Helper()
	return engine{
		runtime: "microvm",
		config: func(more ...string) string {
			return rig.MicroVM(t, append(more, "host_loopback = true", "start_limit_seconds = 600")...)
		},
		expose:    func(server string) string { return strings.Replace(server, "127.0.0.1", "10.0.2.2", 1) },
		sandboxes: func(string) []string { return rig.Machines(a.Data) },
	}
}

// sandboxed is an installation that uses one engine. It has an HTTP server for its sandboxes to call.
type sandboxed struct {
	*harness.Andon
	engine
	t      *testing.T
	server string

	mu    sync.Mutex
	calls []string
}

func inEachSandbox(t *testing.T, test func(*testing.T, *sandboxed)) {
	t.Helper()
	t.Parallel()
	for _, runtime := range []string{"docker", "kubernetes", "microvm"} {
		t.Run(runtime, func(t *testing.T) { test(t, installSandboxed(t, runtime)) })
	}
}

func installSandboxed(t *testing.T, runtime string, options ...harness.Option) *sandboxed {
	t.Helper()
	a := &sandboxed{Andon: harness.Install(t, options...), t: t}
	switch runtime {
	case "docker":
		a.engine = containerEngine(t, rig.Docker(t), rig.NonRoot)
	case "kubernetes":
		a.engine = containerEngine(t, rig.Kubernetes(t), rig.Git)
	default:
		a.engine = microVMEngine(t, a.Andon)
	}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.calls = append(a.calls, request.URL.Path)
	}))
	t.Cleanup(server.Close)
	a.server = a.expose(server.URL)
	return a
}

func (a *sandboxed) serverRequests() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.calls)
}

// start creates a session in a sandbox, and waits until it runs or has ended.
// If the test fails, the sandbox is removed, because other tests share the rig.
func (a *sandboxed) start(request api.NewSession) *harness.Session {
	a.t.Helper()
	request.Runtime = a.runtime
	s := a.Create(request)
	a.t.Cleanup(func() {
		if a.t.Failed() && !a.Core().Exited() {
			_, _ = a.Client.Stop(a.Context(), s.ID) // It may have ended.
			a.awaitNoSandbox(s)
		}
	})
	a.awaitBoot(s, func(now api.Session) bool { return now.Status.Running() })
	return s
}

// awaitBoot is Session.Await with a longer timeout, because an emulated machine is slow to start.
func (a *sandboxed) awaitBoot(s *harness.Session, done func(api.Session) bool) {
	a.t.Helper()
	deadline := time.Now().Add(10 * harness.Timeout)
	for {
		now := s.Get()
		if done(now) || now.Status == api.Ended {
			return
		}
		require.True(a.t, time.Now().Before(deadline), "gave up waiting for a sandbox to start: %+v", now)
		time.Sleep(100 * time.Millisecond)
	}
}

func (a *sandboxed) awaitNoSandbox(s *harness.Session) {
	a.t.Helper()
	a.Await("the sandboxes to be removed", func() bool {
		return len(harness.Must(filepath.Glob(a.Path("data/boxes/*/*")))(a.t)) == 0
	})
	assert.Empty(a.t, a.sandboxes(s.ID))
}

// runInside runs a script as a job in a session's sandbox, and returns its output.
func (a *sandboxed) runInside(s *harness.Session, script string) string {
	a.t.Helper()
	job := harness.AwaitJob(a.t, a.Andon, harness.Must(a.Client.StartJob(a.Context(), s.ID, api.NewJob{Command: api.Command{"sh", "-ec", script}}))(a.t))
	require.Equal(a.t, new(0), job.ExitCode, "%s\n%s%s", script, job.Output, job.Error)
	return strings.TrimSpace(job.Output)
}

// runInShell types a line in a session's shell, and waits until it has succeeded.
func runInShell(s *harness.Session, line string) {
	mark := fmt.Sprint("done-", len(s.Output()))
	s.Type(line + " && echo '<'" + mark + "'>'\r")
	s.AwaitOutput("<" + mark + ">")
}

func (a *sandboxed) changes(s *harness.Session) (lines []string) {
	a.t.Helper()
	for _, file := range harness.Must(a.Client.Diff(a.Context(), s.ID, ""))(a.t).Files {
		lines = append(lines, string(file.Change)+" "+file.Path)
	}
	return lines
}
