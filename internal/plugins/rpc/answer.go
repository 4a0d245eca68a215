package rpc

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/creachadair/jrpc2"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
)

const (
	version = "2.0"
	// maxBatch bounds an answer, which is held whole.
	maxBatch = 100
	// refused is the code of every problem that is not about the params. Its data says which.
	refused jrpc2.Code = -32000
)

type response struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Result  any             `json:"result,omitempty"`
	Error   *jrpc2.Error    `json:"error,omitempty"`
}

func failed(code jrpc2.Code, format string, args ...any) response {
	return response{Version: version, Error: jrpc2.Errorf(code, format, args...)}
}

// answer gives the reply to a request or a batch, or nil if none is due. A batch
// runs in order, unlike in a jrpc2.Server, so that its messages arrive as written.
// nonce, if there is one, covers all of it.
func (m methods) answer(ctx context.Context, message []byte, nonce *string) any {
	requests, err := jrpc2.ParseRequests(message)
	switch {
	case err != nil:
		return failed(jrpc2.ParseError, "the request is not JSON")
	case len(requests) == 0 || len(requests) > maxBatch:
		return failed(jrpc2.InvalidRequest, "a batch has from 1 to %d requests", maxBatch)
	}
	var responses []response
	for i, request := range requests {
		ctx := ctx
		if nonce != nil && *nonce != "" && request.Batch {
			ctx = client.WithNonce(ctx, fmt.Sprintf("%x.%d", sha256.Sum256([]byte(*nonce)), i))
		} else if nonce != nil {
			ctx = client.WithNonce(ctx, *nonce)
		}
		if r := m.call(ctx, request); request.ID != "" || request.Error != nil {
			r.ID = json.RawMessage(cmp.Or(request.ID, "null"))
			responses = append(responses, r)
		}
	}
	switch {
	case len(responses) == 0:
		return nil
	case requests[0].Batch:
		return responses
	}
	return responses[0]
}

func (m methods) call(ctx context.Context, request *jrpc2.ParsedRequest) response {
	if request.Error == nil && request.Method == "" {
		request.Error = jrpc2.Errorf(jrpc2.InvalidRequest, "the request names no method")
	}
	if request.Error != nil {
		// The message was JSON, whatever the library calls a member of the wrong type.
		return failed(jrpc2.InvalidRequest, "%s", request.Error.Message)
	}
	handler, known := m[request.Method]
	if !known {
		return failed(jrpc2.MethodNotFound, "there is no method %.60q", request.Method)
	}
	result, err := handler(ctx, request.ToRequest())
	if err != nil {
		return response{Version: version, Error: errorOf(err)}
	}
	return response{Version: version, Result: result}
}

func errorOf(err error) *jrpc2.Error {
	problem, code := api.AsProblem(err), refused
	switch {
	case problem.Status == http.StatusBadRequest || problem.Status == http.StatusUnprocessableEntity:
		code = jrpc2.InvalidParams
	case problem.Status == http.StatusInternalServerError && client.Temporary(err):
		problem = api.Unavailable("no_core", "%v", err)
	}
	return jrpc2.Errorf(code, "%s", problem.Detail).WithData(problem)
}
