package client

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
)

// InProcess gives a client that calls a core's handler directly, and so meets
// the same checks as any other. It waits for whole answers, so it can't follow a stream.
func InProcess(core http.Handler, token string) *Client {
	c := New("http://localhost", token)
	c.http.Transport = handlerTransport{core}
	return c
}

type handlerTransport struct{ http.Handler }

func (t handlerTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	answer := recorder{header: http.Header{}}
	t.ServeHTTP(&answer, request.Clone(request.Context()))
	status := cmp.Or(answer.status, http.StatusOK)
	return &http.Response{
		StatusCode: status, Status: http.StatusText(status), Header: answer.header, Body: io.NopCloser(&answer), Request: request,
	}, nil
}

type recorder struct {
	bytes.Buffer
	header http.Header
	status int
}

func (r *recorder) Header() http.Header    { return r.header }
func (r *recorder) WriteHeader(status int) { r.status = cmp.Or(r.status, status) }
