package harness

import (
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/andon/andon/e2e/fakes/model"
)

// Model is the scripted language model that an installation's real agents call. It listens on loopback.
type Model struct {
	model.Model
	URL string

	a *Andon
}

// LastRequest returns the latest request.
func (m *Model) LastRequest() model.Request {
	m.a.t.Helper()
	requests := m.Requests()
	require.NotEmpty(m.a.t, requests, "requests to the model")
	return requests[len(requests)-1]
}

// AwaitHeld waits until the model holds back a reply: see Hang and Hold in model.Reply.
func (m *Model) AwaitHeld() {
	m.a.t.Helper()
	m.a.Await("the model to hold a reply", func() bool { return m.Held() > 0 })
}

// Release waits until the model holds back a reply, and lets that reply continue.
func (m *Model) Release() {
	m.a.t.Helper()
	require.NoError(m.a.t, m.Unhold(m.a.Context()), "waited for the model to hold a reply")
}

// WithAgents puts the real agents with these names first on PATH, and starts a.Model for them to call.
func WithAgents(names ...string) Option {
	return func(a *Andon) {
		prependPath(a, installAgents(a.t, names))
		if a.Model == nil {
			a.Model = &Model{a: a}
			server := httptest.NewServer(a.Model)
			a.Model.URL = server.URL
			a.Env = append(a.Env, model.ProxyEnv(server.URL)...)
			a.t.Cleanup(func() { server.Config.Close() }) // server.Close would wait for replies that are held.
		}
	}
}

// installAgents installs the agents that are missing, and returns the folder that has their commands.
func installAgents(t *testing.T, names []string) string {
	t.Helper()
	// Several test packages run at once. A lock on the script lets only one of them install at a time.
	script, err := os.Open(SourcePath(t, "scripts/agents"))
	require.NoError(t, err)
	defer script.Close()
	require.NoError(t, syscall.Flock(int(script.Fd()), syscall.LOCK_EX))

	var stderr strings.Builder
	install := exec.Command(script.Name(), names...)
	install.Stderr = &stderr
	bin, err := install.Output()
	require.NoError(t, err, stderr.String())
	return strings.TrimSpace(string(bin))
}

// WithPi installs real Pi, and configures it to use a.Model.
func WithPi() Option {
	return func(a *Andon) {
		WithAgents("pi")(a)
		require.NoError(a.t, model.SetUpPi(a.Home, a.Model.URL))
	}
}
