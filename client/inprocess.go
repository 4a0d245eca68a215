package client

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
)

// InProcess returns a client that calls a core's HTTP handler directly, without a network. Its
// requests pass the same checks as any others. It buffers each response, so it can't read a stream.
func InProcess(core http.Handler, token string) *Client {
	c := New("http://localhost", token)
	c.http.Transport = handlerTransport{core}
	return c
}

type handlerTransport struct{ http.Handler }

func (t handlerTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response := responseBuffer{header: http.Header{}}
	t.ServeHTTP(&response, request.Clone(request.Context()))
	status := cmp.Or(response.status, http.StatusOK)
	return &http.Response{
		StatusCode: status, Status: http.StatusText(status), Header: response.header, Body: io.NopCloser(&response), Request: request,
	}, nil
}

// responseBuffer is an http.ResponseWriter that keeps the response in memory.
type responseBuffer struct {
	bytes.Buffer
	header http.Header
	status int
}

func (r *responseBuffer) Header() http.Header    { return r.header }
func (r *responseBuffer) WriteHeader(status int) { r.status = cmp.Or(r.status, status) }
