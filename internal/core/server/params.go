package server

import (
	"context"
	"net/http"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/auth"
)

// The parameters that several routes share. They are exported because huma, the HTTP framework, ignores an embedded
// struct that is unexported.
type (
	// IDParam is the {id} in a route's path. In most routes it is a session's id.
	IDParam struct {
		ID string `path:"id"`
	}

	// IdempotencyKeyParam is the idempotency key.
	IdempotencyKeyParam struct {
		IdempotencyKey string `header:"Idempotency-Key" maxLength:"200" doc:"If a request is repeated with the same key, the change is made once and the first response is returned again."`
	}

	// PageParams choose a page of a list.
	PageParams struct {
		Cursor string `query:"cursor" doc:"From an earlier response. Without one, the list starts from its beginning."`
		Limit  int    `query:"limit" minimum:"1" maximum:"1000" doc:"By default, 1000."`
	}

	// WriteParams are the parameters of a write request, which changes the one thing that its id names.
	WriteParams struct {
		IDParam
		IdempotencyKeyParam
	}
)

// maxIdempotencyKeyLength is the maxLength in the tag of IdempotencyKeyParam.
const maxIdempotencyKeyLength = 200

// errNoIdempotencyKey is for the routes where a repeated request would do harm, and so a key is required.
var errNoIdempotencyKey = api.NewProblem(http.StatusBadRequest, api.CodeNonceRequired, "this request needs an %s", api.NonceHeader).
	WithHint("send a new random one each time, and the same one to retry")

// caller returns who made the request, with the request's idempotency key.
func (p IdempotencyKeyParam) caller(ctx context.Context) auth.Caller {
	caller := identityOf(ctx).Caller
	caller.IdempotencyKey = p.IdempotencyKey
	return caller
}

// orEmpty returns an optional body, or the zero value if the request had none.
func orEmpty[T any](body *T) (empty T) {
	if body == nil {
		return empty
	}
	return *body
}
