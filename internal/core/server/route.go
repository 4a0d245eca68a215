package server

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/server/limits"
)

const (
	jsonType  = "application/json"
	bytesType = "application/octet-stream"
)

// route declares one route of the API. Make one with newRoute, adjust it with
// its methods, and add it with addJSON, addNoContent or addRoute.
type route struct {
	operation huma.Operation
	policy
}

// policy is what the server checks before it calls a route's handler.
// The zero value lets nobody in.
type policy struct {
	audience audience
	load     limits.Load
	body     limits.BodyKind
}

// newRoute declares a route. pattern is in the syntax of http.ServeMux, id is the route's operation id in the OpenAPI
// file, and status is the HTTP status of a successful response.
//
// By default a GET is for operators and viewers, and has the load limits.WorkerRead. Any other method is for
// operators only, takes a JSON body, and has the load limits.Light.
func newRoute(pattern, id string, status int, summary string) route {
	method, path, _ := strings.Cut(pattern, " ")
	operation := huma.Operation{Method: method, Path: path, OperationID: id, DefaultStatus: status, Summary: summary}
	if method == http.MethodGet {
		return route{operation, policy{audience: people, load: limits.WorkerRead}}
	}
	operation.MaxBodyBytes = api.MaxBody
	operation.BodyReadTimeout = limits.BodyTimeout
	return route{operation, policy{audience: operators, load: limits.Light, body: limits.JSONBody}}
}

// openTo replaces the roles that may call the route. For agents, see agentRoutes.
func (r route) openTo(who audience) route {
	r.audience = who
	return r
}

// withLoad sets the kind of work that the route does.
func (r route) withLoad(load limits.Load) route {
	r.load = load
	return r
}

// withBody sets what the route's request body holds.
func (r route) withBody(kind limits.BodyKind) route {
	r.body = kind
	return r
}

// content maps media types to their schemas.
type content map[string]*huma.Schema

// respondsWith describes the response of a route that uses rawResponse, for the OpenAPI file.
func (r route) respondsWith(schemas content) route {
	ok := &huma.Response{Description: "OK", Content: map[string]*huma.MediaType{}}
	for mediaType, schema := range schemas {
		ok.Content[mediaType] = &huma.MediaType{Schema: schema}
	}
	r.operation.Responses = map[string]*huma.Response{"200": ok}
	return r
}

// addRoute adds a route whose handler returns one of huma's output structs, or a rawResponse.
func addRoute[In, Out any](s *server, r route, handler func(context.Context, *In) (*Out, error)) {
	pattern := r.operation.Method + " " + r.operation.Path
	s.policies[pattern] = r.policy
	r.operation.Security = securityOf(pattern, r.audience)
	huma.Register(s.api, r.operation, func(ctx context.Context, in *In) (*Out, error) {
		out, err := handler(ctx, in)
		if err != nil {
			return nil, toProblem(err)
		}
		return out, nil
	})
}

type jsonOutput[T any] struct{ Body T }

// addJSON adds a route whose response is its handler's result, as JSON.
func addJSON[In, Out any](s *server, r route, handler func(context.Context, *In) (Out, error)) {
	addRoute(s, r, func(ctx context.Context, in *In) (*jsonOutput[Out], error) {
		body, err := handler(ctx, in)
		return &jsonOutput[Out]{body}, err
	})
}

// addNoContent adds a route whose response has no body.
func addNoContent[In any](s *server, r route, handler func(context.Context, *In) error) {
	addRoute(s, r, func(ctx context.Context, in *In) (*struct{}, error) { return nil, handler(ctx, in) })
}

// rawResponse lets a handler write the response itself. write runs after the handler has returned.
func rawResponse(write func(http.ResponseWriter, *http.Request)) *huma.StreamResponse {
	return &huma.StreamResponse{Body: func(ctx huma.Context) {
		r, w := humago.Unwrap(ctx)
		write(w, r)
	}}
}

// sendFile copies a file to the response, and closes it.
func sendFile(w http.ResponseWriter, contentType string, file io.ReadCloser) {
	defer file.Close()
	w.Header().Set("Content-Type", contentType)
	if _, err := io.Copy(w, file); err != nil {
		// Abort the connection, so that the client does not mistake a part of the file for all of it.
		panic(http.ErrAbortHandler)
	}
}

func writeJSON(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", jsonType)
	_ = json.NewEncoder(w).Encode(value) // The client may have gone.
}
