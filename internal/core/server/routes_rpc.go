package server

import (
	"context"
	"io"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/andon/andon/api"
)

// RPC gives the reply to a JSON-RPC body, or nil if none is due. It reaches the
// core only through rest, so each call is admitted as a request of its own would be.
type RPC func(ctx context.Context, rest http.Handler, token, nonce string, body []byte) any

func (s *server) addRPCRoute() {
	object := &huma.Schema{Type: huma.TypeObject, AdditionalProperties: true}
	oneOrBatch := &huma.Schema{OneOf: []*huma.Schema{object, {Type: huma.TypeArray, Items: object}}}
	op := answering(operation("POST /rpc", "rpc", http.StatusOK, "Make a JSON-RPC 2.0 call, or a batch of them"),
		map[string]*huma.Schema{jsonType: oneOrBatch})
	op.Responses["204"] = &huma.Response{Description: "It held only notifications"}

	handle(s, only(people, op), func(ctx context.Context, in *NonceParam) (*huma.StreamResponse, error) {
		if s.options.RPC == nil {
			return nil, api.Unsupported("this core was built without JSON-RPC")
		}
		return raw(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body) // It is in memory already.
			if reply := s.options.RPC(ctx, exchangeOf(ctx).nest(s.route), identityOf(ctx).token, in.Nonce, body); reply != nil {
				writeJSON(w, reply)
			} else {
				w.WriteHeader(http.StatusNoContent)
			}
		}), nil
	})
	// Described only now, so that huma leaves a bad body to JSON-RPC's own errors.
	s.api.OpenAPI().Paths["/rpc"].Post.RequestBody = &huma.RequestBody{
		Required: true, Content: map[string]*huma.MediaType{jsonType: {Schema: oneOrBatch}},
	}
}
