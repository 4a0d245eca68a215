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
	jsonRPCVersion = "2.0"
	// The responses to a batch are all held in memory, so both its length and their total size are limited.
	maxBatch       = 100
	maxBatchAnswer = 16 << 20
	// codeRefused is the JSON-RPC code of every problem that is not about the params. The error's data holds the problem.
	codeRefused jrpc2.Code = -32000
)

type response struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   *jrpc2.Error    `json:"error,omitempty"`
}

func errorResponse(code jrpc2.Code, format string, args ...any) response {
	return response{Version: jsonRPCVersion, Error: jrpc2.Errorf(code, format, args...)}
}

var errBatchFull = api.TooLarge("this call was not made: the batch's answers have passed %d bytes", maxBatchAnswer).WithHint("send it in another batch")

func tooLargeResponse(problem *api.Problem) response {
	return response{Version: jsonRPCVersion, Error: jrpc2.Errorf(jrpc2.InvalidRequest, "%s", problem.Detail).WithData(problem)}
}

// hasID reports whether a request has an id, even a null one. Only a request with
// no id at all is a notification, but jrpc2 treats a null id in the same way.
func hasID(request []byte) bool {
	var members struct{ ID json.RawMessage }
	return json.Unmarshal(request, &members) == nil && members.ID != nil
}

// answer returns the response to a request or a batch, or nil if it has only notifications. Unlike a jrpc2.Server, it
// runs a batch in order, so that messages reach an agent in the order written. idempotencyKey is the key of the whole
// HTTP request. It is nil over stdio.
func (m methods) answer(ctx context.Context, message []byte, idempotencyKey *string) any {
	var batch [maxBatch + 1]json.RawMessage // Requests beyond these are not even decoded.
	if json.Unmarshal(message, &batch) == nil && batch[maxBatch] != nil {
		return tooLargeResponse(api.TooLarge("a batch has %d requests at most", maxBatch))
	}
	requests, err := jrpc2.ParseRequests(message)
	switch {
	case err != nil:
		return errorResponse(jrpc2.ParseError, "the request is not JSON")
	case len(requests) == 0:
		return errorResponse(jrpc2.InvalidRequest, "the batch is empty")
	case !requests[0].Batch:
		batch[0] = message
	}
	var responses []response
	size := 0
	for i, request := range requests {
		r := tooLargeResponse(errBatchFull)
		if size <= maxBatchAnswer {
			r = m.call(withRequestKey(ctx, idempotencyKey, request, i), request)
		}
		if request.ID != "" || request.Error != nil || hasID(batch[i]) {
			r.ID = json.RawMessage(cmp.Or(request.ID, "null"))
			responses = append(responses, r)
			size += len(r.Result)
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

// withRequestKey sets the idempotency key of one request. Each request in a batch gets a key of its own, derived from its index.
func withRequestKey(ctx context.Context, idempotencyKey *string, request *jrpc2.ParsedRequest, index int) context.Context {
	switch {
	case idempotencyKey == nil:
		return ctx
	case *idempotencyKey != "" && request.Batch:
		return client.WithNonce(ctx, fmt.Sprintf("%x.%d", sha256.Sum256([]byte(*idempotencyKey)), index))
	default:
		return client.WithNonce(ctx, *idempotencyKey)
	}
}

func (m methods) call(ctx context.Context, request *jrpc2.ParsedRequest) response {
	if request.Error == nil && request.Method == "" {
		request.Error = jrpc2.Errorf(jrpc2.InvalidRequest, "the request names no method")
	}
	if request.Error != nil {
		// jrpc2 reports a member of the wrong type as a parse error, but the message was valid JSON.
		return errorResponse(jrpc2.InvalidRequest, "%s", request.Error.Message)
	}
	handler, known := m[request.Method]
	if !known {
		return errorResponse(jrpc2.MethodNotFound, "there is no method %.60q", request.Method)
	}
	r := response{Version: jsonRPCVersion}
	result, err := handler(ctx, request.ToRequest())
	if err == nil {
		r.Result, err = json.Marshal(result)
	}
	if err != nil {
		r.Error = toRPCError(err)
	}
	return r
}

func toRPCError(err error) *jrpc2.Error {
	problem := api.AsProblem(err)
	code := codeRefused
	switch {
	case problem.Status == http.StatusBadRequest || problem.Status == http.StatusUnprocessableEntity:
		code = jrpc2.InvalidParams
	case problem.Status == http.StatusInternalServerError && client.Temporary(err):
		problem = api.Unavailable(api.CodeNoCore, "%v", err)
	}
	return jrpc2.Errorf(code, "%s", problem.Detail).WithData(problem)
}
