// Package rpc is the plugin that serves the core's API as JSON-RPC 2.0: over HTTP in the core's
// process (Answer), and over stdio in `andon rpc` (Serve). Start with newMethods.
//
// Each method calls the public API, so it can do only what the caller's token allows.
package rpc

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/creachadair/jrpc2"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
)

// methods maps method names to their handlers.
type methods map[string]jrpc2.Handler

// The params that several methods share.
type (
	idParam struct {
		ID string `json:"id"`
	}
	idempotencyKeyParam struct {
		Key string `json:"nonce"`
	}
	pageParams struct {
		Cursor string `json:"cursor"`
		Limit  int    `json:"limit"`
	}
	filterParams struct {
		SessionID string `json:"id"` // empty for every session
		Types     string `json:"type"`
		Text      string `json:"q"`
	}
)

func (p idParam) id() string                         { return p.ID }
func (p idempotencyKeyParam) idempotencyKey() string { return p.Key }

func (f filterParams) query(cursor string) api.EventQuery {
	return api.EventQuery{SessionID: f.SessionID, Cursor: cursor, Types: strings.Split(f.Types, ","), Text: f.Text}
}

// The params of single methods.
type (
	writeParams struct {
		idParam
		idempotencyKeyParam
	}
	createParams struct {
		idempotencyKeyParam
		api.NewSession
	}
	messageParams struct {
		writeParams
		api.NewMessage
	}
	respondParams struct {
		writeParams
		api.Response
	}
	eventParams struct {
		filterParams
		pageParams
		Reverse bool `json:"reverse"`
	}
	diffParams struct {
		idParam
		Path string `json:"path"`
	}
	escalationParams struct {
		pageParams
		State api.EscalationState `json:"state"`
	}
)

// newMethods returns the methods that both transports have. Each is named for the operation id of its route.
func newMethods(core *client.Client) methods {
	return methods{
		"createSession": method(func(ctx context.Context, p createParams) (api.Session, error) {
			return core.CreateSession(ctx, p.NewSession)
		}),
		"listSessions": method(func(ctx context.Context, p pageParams) (api.SessionPage, error) {
			return core.SessionPage(ctx, p.Cursor, p.Limit)
		}),
		"getSnapshot": method(func(ctx context.Context, p idParam) (api.Snapshot, error) { return core.Snapshot(ctx, p.ID) }),
		"sendMessage": method(func(ctx context.Context, p messageParams) (api.Message, error) {
			return core.Send(ctx, p.ID, p.NewMessage)
		}),
		"cancel":  method(func(ctx context.Context, p writeParams) (api.Session, error) { return core.Cancel(ctx, p.ID) }),
		"stop":    method(func(ctx context.Context, p writeParams) (api.Session, error) { return core.Stop(ctx, p.ID) }),
		"resume":  method(func(ctx context.Context, p writeParams) (api.Session, error) { return core.Resume(ctx, p.ID) }),
		"getDiff": method(func(ctx context.Context, p diffParams) (api.Diff, error) { return core.Diff(ctx, p.ID, p.Path) }),
		"readEvents": method(func(ctx context.Context, p eventParams) (api.EventPage, error) {
			query := p.query(p.Cursor)
			query.Limit = p.Limit
			query.Reverse = p.Reverse
			return core.ReadEvents(ctx, query)
		}),
		"listEscalations": method(func(ctx context.Context, p escalationParams) (api.EscalationPage, error) {
			return core.EscalationPage(ctx, p.State, p.Cursor, p.Limit)
		}),
		"respond": method(func(ctx context.Context, p respondParams) (api.Escalation, error) {
			return core.Respond(ctx, p.ID, p.Response)
		}),
	}
}

// method turns a function into a handler. The handler decodes the params. If their type has an id field, the handler
// requires a value for it. It also passes their idempotency key on to the core.
func method[Params, Result any](call func(context.Context, Params) (Result, error)) jrpc2.Handler {
	return func(ctx context.Context, request *jrpc2.Request) (any, error) {
		var params Params
		if err := decodeParams(request, &params); err != nil {
			return nil, err
		}
		if p, ok := any(params).(interface{ id() string }); ok && p.id() == "" {
			return nil, api.Invalid(api.CodeBadRequest, "%s needs an id", request.Method())
		}
		if p, ok := any(params).(interface{ idempotencyKey() string }); ok && p.idempotencyKey() != "" {
			ctx = client.WithNonce(ctx, p.idempotencyKey())
		}
		return call(ctx, params)
	}
}

// decodeParams refuses an unknown param, as the routes do, so that a misspelled one is not silently ignored.
func decodeParams(request *jrpc2.Request, params any) error {
	if !request.HasParams() {
		return nil
	}
	decoder := json.NewDecoder(strings.NewReader(request.ParamString()))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(params); err != nil {
		return api.Invalid(api.CodeBadRequest, "bad params: %.200v", err).WithHint("give them by name, in an object")
	}
	return nil
}
