package server

import (
	"context"
	"io"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/server/limits"
)

// RPC returns the response to a JSON-RPC body, or nil if the body has only notifications. It reaches the core only
// through rest, the handler of the REST API, so each call passes the same checks as a separate request would.
type RPC func(ctx context.Context, rest http.Handler, token, idempotencyKey string, body []byte) any

func addRPCRoute(s *server) {
	object := &huma.Schema{Type: huma.TypeObject, AdditionalProperties: true}
	oneOrBatch := &huma.Schema{OneOf: []*huma.Schema{object, {Type: huma.TypeArray, Items: object}}}
	rpcRoute := newRoute("POST /rpc", "rpc", http.StatusOK, "Make a JSON-RPC 2.0 call, or a batch of them").
		openTo(people).withBody(limits.RPCBody).respondsWith(content{jsonType: oneOrBatch})
	rpcRoute.operation.Responses["204"] = &huma.Response{Description: "It held only notifications"}

	addRoute(s, rpcRoute, func(ctx context.Context, in *IdempotencyKeyParam) (*huma.StreamResponse, error) {
		if s.options.RPC == nil {
			return nil, api.Unsupported("this core was built without JSON-RPC")
		}
		return rawResponse(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body) // It is in memory already.
			rest := limits.FromContext(ctx).Nested(s.serve)
			reply := s.options.RPC(ctx, rest, identityOf(ctx).token, in.IdempotencyKey, body)
			if reply == nil {
				w.WriteHeader(http.StatusNoContent)
				return
			}
			writeJSON(w, reply)
		}), nil
	})
	// The body is described after the route is added, so that huma does not validate it. JSON-RPC has its own errors for a bad body.
	s.api.OpenAPI().Paths["/rpc"].Post.RequestBody = &huma.RequestBody{
		Required: true, Content: map[string]*huma.MediaType{jsonType: {Schema: oneOrBatch}},
	}
}
