package client_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
)

// These tests use fake servers, for behavior that is hard to get from a real core.
// The tests in e2e use this client with a real core.

func serve(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func writeCoreFile(t *testing.T, dir string, core api.CoreFile) {
	t.Helper()
	data, err := json.Marshal(core)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, api.CoreFileName), data, 0o600))
}

func setVariables(t *testing.T, url, token, session string) {
	t.Helper()
	t.Setenv(client.URLVariable, url)
	t.Setenv(client.TokenVariable, token)
	t.Setenv(client.SessionVariable, session)
}

func TestTheTokenIsNotSentToADeadCoresPort(t *testing.T) {
	setVariables(t, "", "", "")
	var calls atomic.Int32
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		calls.Add(1)
		fmt.Fprint(w, "{}")
	})
	dead := exec.Command("true")
	require.NoError(t, dead.Run())
	dir := t.TempDir()
	c, err := client.Find(dir)
	require.NoError(t, err)

	require.ErrorIs(t, c.Health(t.Context()), client.ErrNoCore)
	writeCoreFile(t, dir, api.CoreFile{URL: url, Token: "secret", PID: dead.Process.Pid})
	require.ErrorIs(t, c.Health(t.Context()), client.ErrNoCore)
	assert.Zero(t, calls.Load())

	writeCoreFile(t, dir, api.CoreFile{URL: url, Token: "secret", PID: os.Getpid()})
	assert.NoError(t, c.Health(t.Context()))
}

func TestTheVariablesOverrideTheDataFolder(t *testing.T) {
	dir := t.TempDir()
	writeCoreFile(t, dir, api.CoreFile{URL: "http://operator.invalid", Token: "operator", PID: os.Getpid()})

	setVariables(t, "http://agent.invalid/", "agent", "s1")
	c, err := client.Find(dir)
	require.NoError(t, err)
	core, err := c.Core()
	require.NoError(t, err)
	assert.Equal(t, api.CoreFile{URL: "http://agent.invalid", Token: "agent"}, core)

	for want, variables := range map[string][3]string{
		"inside a session": {"", "", "s1"},
		"only one of":      {"", "agent", ""},
		"not an HTTP URL":  {"agent.invalid:7420", "agent", ""},
	} {
		setVariables(t, variables[0], variables[1], variables[2])
		_, err := client.Find(dir)
		assert.ErrorContains(t, err, want)
	}
}

func TestEachChangeHasItsOwnNonceUnlessGivenOne(t *testing.T) {
	nonces := make(chan string, 3)
	c := client.New(serve(t, func(_ http.ResponseWriter, r *http.Request) { nonces <- r.Header.Get(api.NonceHeader) }), "token")
	input := api.Input{Keys: "a"}

	require.NoError(t, c.Input(t.Context(), "s1", input))
	require.NoError(t, c.Input(t.Context(), "s1", input))
	require.NoError(t, c.Input(client.WithNonce(t.Context(), "mine"), "s1", input))

	first, second := <-nonces, <-nonces
	assert.NotEqual(t, first, second)
	assert.Equal(t, "mine", <-nonces)
}

func TestARedirectIsNotFollowed(t *testing.T) {
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") })
	c := client.New(serve(t, http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect).ServeHTTP), "token")

	assert.True(t, api.HasCode(c.Health(t.Context()), "unexpected_answer"))
}

func TestASubscriptionContinuesFromItsLastWholeEvent(t *testing.T) {
	event := func(cursor string) string {
		return fmt.Sprintf(`data: {"cursor": %q, "type": "turn.cancelled", "payload": {}}`, cursor)
	}
	var attempts atomic.Int32
	c := client.New(serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		attempt := attempts.Add(1)
		cursor := r.URL.Query().Get("cursor")
		switch {
		case attempt == 2:
			w.WriteHeader(http.StatusBadGateway)
		case cursor == "":
			fmt.Fprint(w, ": hello\n\n", event("1"), "\n\n", event("cut short"), "\n")
		case cursor == "1":
			fmt.Fprint(w, event("2"), "\r\n\r\n")
		default:
			w.WriteHeader(http.StatusGone)
			fmt.Fprint(w, `{"code": "cursor_gone"}`)
		}
	}), "token")
	var seen []string
	c.OnOutage = func(error) { seen = append(seen, "outage") }

	for event, err := range c.Subscribe(t.Context(), api.EventQuery{}) {
		if err != nil {
			event.Cursor = api.AsProblem(err).Code
		}
		seen = append(seen, event.Cursor)
	}

	assert.Equal(t, []string{"1", "outage", "2", "outage", "cursor_gone"}, seen)
}

func TestAStreamDeliversFramesOfAnySize(t *testing.T) {
	big := []byte(strings.Repeat("x", 8<<20))
	c := client.New(serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
		fmt.Fprintf(w, "event: output\ndata: {\"data\": %q}\n\n", base64.StdEncoding.EncodeToString(big))
		fmt.Fprint(w, "event: later\ndata: {}\n\nevent: exit\ndata: {\ndata: }\n\n")
	}), "token")

	var frames []api.Frame
	for frame, err := range c.Stream(t.Context(), "s1") {
		require.NoError(t, err)
		frames = append(frames, frame)
	}

	assert.Equal(t, []api.Frame{api.Output{Data: big}, api.Exit{}}, frames)
}

func TestAnHTMLPageInsteadOfAStreamEndsASubscription(t *testing.T) {
	c := client.New(serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Sign in to the proxy</html>") }), "token")
	c.OnOutage = func(err error) { t.Fatal("the subscription would retry forever: ", err) }

	for _, err := range c.Subscribe(t.Context(), api.EventQuery{}) {
		assert.True(t, api.HasCode(err, "unexpected_answer"), err)
	}
}

func TestEveryRequestButShutdownMovesToTheNextCoreWithTheSameNonce(t *testing.T) {
	nonces := make(chan string, 4)
	shuttingDown := serve(t, func(w http.ResponseWriter, r *http.Request) {
		nonces <- r.Header.Get(api.NonceHeader)
		w.WriteHeader(http.StatusServiceUnavailable)
		fmt.Fprint(w, `{"code": "shutting_down"}`)
	})
	next := serve(t, func(_ http.ResponseWriter, r *http.Request) { nonces <- r.Header.Get(api.NonceHeader) })
	c := client.New(shuttingDown+","+next, "token")

	assert.True(t, api.HasCode(c.Shutdown(t.Context()), api.CodeShuttingDown))
	<-nonces
	require.NoError(t, c.Resize(t.Context(), "s1", api.Size{}))
	first, second := <-nonces, <-nonces
	assert.NotEmpty(t, first)
	assert.Equal(t, first, second)
}
