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

// httpClient uses a new connection for each request, so that it never reuses one from before a Restart.
var httpClient = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

// Request returns a valid request, with the token, a new idempotency key and a JSON content type.
// A test can send it as it is, or make it invalid first.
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

// Open sends a request and does not read the response's body, so it suits a stream. The body is closed when the test ends.
func (a *Andon) Open(request *http.Request) *http.Response {
	a.t.Helper()
	response, err := httpClient.Do(request)
	require.NoError(a.t, err)
	a.t.Cleanup(func() { response.Body.Close() })
	return response
}

// Response is an HTTP response whose body has been read.
type Response struct {
	Status int
	Header http.Header
	Body   string

	t *testing.T
}

// Do sends a request and reads the whole response.
func (a *Andon) Do(request *http.Request) Response {
	a.t.Helper()
	response := a.Open(request)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(a.t, err)
	return Response{Status: response.StatusCode, Header: response.Header, Body: string(body), t: a.t}
}

// Problem decodes the body as an API problem.
func (r Response) Problem() api.Problem {
	r.t.Helper()
	return Decode[api.Problem](r.t, r.Body)
}

// Decode decodes JSON, such as a response's body or a command's output.
func Decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &value), text)
	return value
}
