package harness

import (
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
)

// A connection each, so that none outlives a Restart.
var httpClient = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

// Request prepares a well-formed request, with the token, a fresh nonce and a
// JSON content type, for a test to send as it is or to spoil first.
func (a *Andon) Request(method, path, body string) *http.Request {
	a.t.Helper()
	request, err := http.NewRequestWithContext(a.Context(), method, a.URL+path, strings.NewReader(body))
	require.NoError(a.t, err)
	request.Header.Set("Authorization", "Bearer "+a.Token)
	if method != http.MethodGet {
		request.Header.Set(api.NonceHeader, rand.Text())
	}
	if body != "" {
		request.Header.Set("Content-Type", "application/json")
	}
	return request
}

// Open sends a request and leaves its body unread, as for a stream. The end of the test closes it.
func (a *Andon) Open(request *http.Request) *http.Response {
	a.t.Helper()
	response, err := httpClient.Do(request)
	require.NoError(a.t, err)
	a.t.Cleanup(func() { response.Body.Close() })
	return response
}

// Response is a whole answer.
type Response struct {
	Status int
	Header http.Header
	Body   string

	t *testing.T
}

// Do sends a request and reads the answer.
func (a *Andon) Do(request *http.Request) Response {
	a.t.Helper()
	response := a.Open(request)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(a.t, err)
	return Response{Status: response.StatusCode, Header: response.Header, Body: string(body), t: a.t}
}

func (r Response) Problem() api.Problem {
	r.t.Helper()
	return Decode[api.Problem](r.t, r.Body)
}

// Decode reads the JSON of a response or a command.
func Decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &value), text)
	return value
}
