// Package rpc serves the core's API as JSON-RPC 2.0, over HTTP and over stdio.
// Each method is a call of the client, so it can do what its token can and no more.
package rpc

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/creachadair/jrpc2"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
)

// methods are handlers by name.
type methods map[string]jrpc2.Handler

// The params that methods share.
type (
	target struct {
		ID string `json:"id"`
	}
	change struct {
		Nonce string `json:"nonce"`
	}
	paging struct {
		Cursor string `json:"cursor"`
		Limit  int    `json:"limit"`
	}
	filter struct {
		SessionID string `json:"id"` // empty for every session
		Types     string `json:"type"`
		Text      string `json:"q"`
	}
)

func (t target) id() string    { return t.ID }
func (c change) nonce() string { return c.Nonce }

func (f filter) query(cursor string) api.EventQuery {
	return api.EventQuery{SessionID: f.SessionID, Cursor: cursor, Types: strings.Split(f.Types, ","), Text: f.Text}
}

type (
	changeParams struct {
		target
		change
	}
	createParams struct {
		change
		api.NewSession
	}
	messageParams struct {
		changeParams
		api.NewMessage
	}
	respondParams struct {
		changeParams
		api.Response
	}
	eventParams struct {
		filter
		paging
		Reverse bool `json:"reverse"`
	}
	diffParams struct {
		target
		Path string `json:"path"`
	}
	escalationParams struct {
		paging
		State api.EscalationState `json:"state"`
	}
)

// methodsOf names each method as the OpenAPI file does its route.
func methodsOf(core *client.Client) methods {
	return methods{
		"createSession": method(func(ctx context.Context, p createParams) (api.Session, error) {
			return core.CreateSession(ctx, p.NewSession)
		}),
		"listSessions": method(func(ctx context.Context, p paging) (api.SessionPage, error) {
			return core.SessionPage(ctx, p.Cursor, p.Limit)
		}),
		"getSnapshot": method(func(ctx context.Context, p target) (api.Snapshot, error) { return core.Snapshot(ctx, p.ID) }),
		"sendMessage": method(func(ctx context.Context, p messageParams) (api.Message, error) {
			return core.Send(ctx, p.ID, p.NewMessage)
		}),
		"cancel":  method(func(ctx context.Context, p changeParams) (api.Session, error) { return core.Cancel(ctx, p.ID) }),
		"stop":    method(func(ctx context.Context, p changeParams) (api.Session, error) { return core.Stop(ctx, p.ID) }),
		"resume":  method(func(ctx context.Context, p changeParams) (api.Session, error) { return core.Resume(ctx, p.ID) }),
		"getDiff": method(func(ctx context.Context, p diffParams) (api.Diff, error) { return core.Diff(ctx, p.ID, p.Path) }),
		"readEvents": method(func(ctx context.Context, p eventParams) (api.EventPage, error) {
			query := p.query(p.Cursor)
			query.Limit, query.Reverse = p.Limit, p.Reverse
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

// method refuses a param that it does not know, as the routes do: a misspelt one must not pass for a default.
func method[Params, Result any](call func(context.Context, Params) (Result, error)) jrpc2.Handler {
	return func(ctx context.Context, request *jrpc2.Request) (any, error) {
		var params Params
		if err := decodeParams(request, &params); err != nil {
			return nil, err
		}
		if p, ok := any(params).(interface{ id() string }); ok && p.id() == "" {
			return nil, api.Invalid(api.CodeBadRequest, "%s needs an id", request.Method())
		}
		if p, ok := any(params).(interface{ nonce() string }); ok && p.nonce() != "" {
			ctx = client.WithNonce(ctx, p.nonce())
		}
		return call(ctx, params)
	}
}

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
