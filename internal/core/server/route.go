package server

import (
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/auth"
)

const jsonType = "application/json"

// operation describes a route. Its pattern reads as http.ServeMux's do. A GET is
// for operators and viewers and the rest are for operators, unless only says otherwise.
func operation(pattern, id string, status int, summary string) huma.Operation {
	method, path, _ := strings.Cut(pattern, " ")
	op := huma.Operation{Method: method, Path: path, OperationID: id, DefaultStatus: status, Summary: summary}
	if method == http.MethodGet {
		return only(people, op)
	}
	op.MaxBodyBytes, op.BodyReadTimeout = api.MaxBody, bodyPatience
	return only(operators, op)
}

type reply[T any] struct{ Body T }

// handle adds a route whose output says how to answer.
func handle[In, Out any](s *server, op huma.Operation, handler func(context.Context, *In) (*Out, error)) {
	huma.Register(s.api, s.enlist(op), func(ctx context.Context, in *In) (*Out, error) {
		out, err := handler(ctx, in)
		if err != nil {
			return nil, problemOf(err)
		}
		return out, nil
	})
}

// answer adds a route that answers with JSON.
func answer[In, Out any](s *server, op huma.Operation, handler func(context.Context, *In) (Out, error)) {
	handle(s, op, func(ctx context.Context, in *In) (*reply[Out], error) {
		body, err := handler(ctx, in)
		return &reply[Out]{body}, err
	})
}

// act adds a route that answers with no body.
func act[In any](s *server, op huma.Operation, handler func(context.Context, *In) error) {
	handle(s, op, func(ctx context.Context, in *In) (*struct{}, error) { return nil, handler(ctx, in) })
}

// raw answers by writing the response itself.
func raw(write func(http.ResponseWriter, *http.Request)) *huma.StreamResponse {
	return &huma.StreamResponse{Body: func(ctx huma.Context) {
		r, w := humago.Unwrap(ctx)
		write(w, r)
	}}
}

// orEmpty stands an empty body in for none.
func orEmpty[T any](body *T) (empty T) {
	if body == nil {
		return empty
	}
	return *body
}

// sendAll copies and closes content.
func sendAll(w http.ResponseWriter, contentType string, content io.ReadCloser) {
	defer content.Close()
	w.Header().Set("Content-Type", contentType)
	if _, err := io.Copy(w, content); err != nil {
		// A cut answer must not pass for a whole one.
		panic(http.ErrAbortHandler)
	}
}

// The parameters that routes share. Huma reads only exported embedded structs.
type (
	// SessionParam names the session.
	SessionParam struct {
		ID string `path:"id"`
	}

	// NonceParam is the confirm nonce.
	NonceParam struct {
		Nonce string `header:"Idempotency-Key" maxLength:"200" doc:"The confirm nonce: a repeat gets the first answer, and acts once."`
	}

	// PageParams choose a page of a list.
	PageParams struct {
		Cursor string `query:"cursor" doc:"From an earlier answer. Without one, the list starts from its beginning."`
		Limit  int    `query:"limit" minimum:"1" maximum:"1000" doc:"By default, 1000."`
	}

	// ChangeParams are those of a change to one session.
	ChangeParams struct {
		SessionParam
		NonceParam
	}
)

func (p NonceParam) caller(ctx context.Context) auth.Caller {
	caller := identityOf(ctx).Caller
	caller.IdempotencyKey = p.Nonce
	return caller
}
