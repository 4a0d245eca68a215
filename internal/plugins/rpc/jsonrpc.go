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
	// These bound the answer to a batch, which is held whole.
	maxBatch       = 100
	maxBatchAnswer = 16 << 20
	// refused is the code of every problem that is not about the params. Its data says which.
	refused jrpc2.Code = -32000
)

type response struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   *jrpc2.Error    `json:"error,omitempty"`
}

func failed(code jrpc2.Code, format string, args ...any) response {
	return response{Version: version, Error: jrpc2.Errorf(code, format, args...)}
}

var errBatchFull = api.TooLarge("this call was not made: the batch's answers have passed %d bytes", maxBatchAnswer).WithHint("send it in another batch")

func tooLarge(problem *api.Problem) response {
	return response{Version: version, Error: jrpc2.Errorf(jrpc2.InvalidRequest, "%s", problem.Detail).WithData(problem)}
}

// hasNullID tells a call from a notification, which has no id at all. The library takes one for the other.
func hasNullID(request []byte) bool {
	var members struct{ ID json.RawMessage }
	return json.Unmarshal(request, &members) == nil && members.ID != nil
}

// answer gives the reply to a request or a batch, or nil if none is due. A batch
// runs in order, unlike in a jrpc2.Server, so that its messages arrive as written.
// nonce, if there is one, covers all of it.
func (m methods) answer(ctx context.Context, message []byte, nonce *string) any {
	var batch [maxBatch + 1]json.RawMessage // Any more are not even decoded.
	if json.Unmarshal(message, &batch) == nil && batch[maxBatch] != nil {
		return tooLarge(api.TooLarge("a batch has %d requests at most", maxBatch))
	}
	requests, err := jrpc2.ParseRequests(message)
	switch {
	case err != nil:
		return failed(jrpc2.ParseError, "the request is not JSON")
	case len(requests) == 0:
		return failed(jrpc2.InvalidRequest, "the batch is empty")
	case !requests[0].Batch:
		batch[0] = message
	}
	var responses []response
	size := 0
	for i, request := range requests {
		ctx := ctx
		if nonce != nil && *nonce != "" && request.Batch {
			ctx = client.WithNonce(ctx, fmt.Sprintf("%x.%d", sha256.Sum256([]byte(*nonce)), i))
		} else if nonce != nil {
			ctx = client.WithNonce(ctx, *nonce)
		}
		r := tooLarge(errBatchFull)
		if size <= maxBatchAnswer {
			r = m.call(ctx, request)
		}
		if request.ID != "" || request.Error != nil || hasNullID(batch[i]) {
			r.ID = json.RawMessage(cmp.Or(request.ID, "null"))
			responses, size = append(responses, r), size+len(r.Result)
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
	r := response{Version: version}
	result, err := handler(ctx, request.ToRequest())
	if err == nil {
		r.Result, err = json.Marshal(result)
	}
	if err != nil {
		r.Error = errorOf(err)
	}
	return r
}

func errorOf(err error) *jrpc2.Error {
	problem, code := api.AsProblem(err), refused
	switch {
	case problem.Status == http.StatusBadRequest || problem.Status == http.StatusUnprocessableEntity:
		code = jrpc2.InvalidParams
	case problem.Status == http.StatusInternalServerError && client.Temporary(err):
		problem = api.Unavailable(api.CodeNoCore, "%v", err)
	}
	return jrpc2.Errorf(code, "%s", problem.Detail).WithData(problem)
}
