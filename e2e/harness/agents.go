package harness

import (
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
)

// Model is an installation's scripted model, on loopback.
type Model struct {
	model.Model
	URL string

	a *Andon
}

// AwaitRequest waits for the first request that it has not given before.
func (m *Model) AwaitRequest() model.Request {
	m.a.t.Helper()
	request, err := m.Next(m.a.Context())
	require.NoError(m.a.t, err, "waited for a request to the model")
	return request
}

// LastRequest gives the latest request.
func (m *Model) LastRequest() model.Request {
	m.a.t.Helper()
	requests := m.Requests()
	require.NotEmpty(m.a.t, requests, "requests to the model")
	return requests[len(requests)-1]
}

// AwaitHeld waits until a reply hangs or is held.
func (m *Model) AwaitHeld() {
	m.a.t.Helper()
	m.a.Await("the model to hold a reply", func() bool { return m.Held() > 0 })
}

// Release waits until a reply hangs or is held, and lets it go on.
func (m *Model) Release() {
	m.a.t.Helper()
	require.NoError(m.a.t, m.Unhold(m.a.Context()), "waited for the model to hold a reply")
}

var installing sync.Mutex

// WithAgents starts a.Model, and puts the real agents of these names first on
// PATH, after scripts/agents has installed any that are missing.
func WithAgents(names ...string) Option {
	return func(a *Andon) {
		installing.Lock()
		defer installing.Unlock()
		var complaints strings.Builder
		root, _ := moduleRoot() // Without it, the script is not found, and that is told.
		install := exec.Command(filepath.Join(root, "scripts/agents"), names...)
		install.Stderr = &complaints
		bin, err := install.Output()
		require.NoError(a.t, err, complaints.String())
		a.prependPath(strings.TrimSpace(string(bin)))

		if a.Model == nil {
			a.Model = &Model{a: a}
			server := httptest.NewServer(a.Model)
			a.Model.URL = server.URL
			a.Env = append(a.Env, model.ProxyEnv(server.URL)...)
			a.t.Cleanup(func() { server.Config.Close() }) // Its own Close would wait for held replies.
		}
	}
}

// WithPi gives the installation real Pi, set up to use a.Model.
func WithPi() Option {
	return func(a *Andon) {
		WithAgents("pi")(a)
		require.NoError(a.t, model.SetUpPi(a.Home, a.Model.URL))
	}
}

// Payloads gives a session's events of one type.
func Payloads[P api.Payload](s *Session) (payloads []P) {
	s.a.t.Helper()
	var zero P
	for _, event := range s.Events(zero.EventType()) {
		if payload, ok := event.Payload.(P); ok {
			payloads = append(payloads, payload)
		}
	}
	return payloads
}

// AwaitPayload waits for a session's nth event of one type, counted from 1.
func AwaitPayload[P api.Payload](s *Session, n int) P {
	s.a.t.Helper()
	var payloads []P
	s.Await("log another "+(*new(P)).EventType(), func(api.Session) bool {
		payloads = Payloads[P](s)
		return len(payloads) >= n
	})
	return payloads[n-1]
}
