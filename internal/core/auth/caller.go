package core

import (
	"context"
	"net/http"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/store"
)

// ErrRevoked refuses a token that has been revoked, and ends what was being done with it.
var ErrRevoked = api.NewProblem(http.StatusUnauthorized, api.CodeUnauthorized, "the token has been revoked").WithHint("ask an operator for another")

// Caller is who asks, and the confirm nonce that they sent, if any.
type Caller struct {
	Actor   string
	Role    api.TokenRole
	Tenant  string
	TokenID string // the named token that this is or, for a browser, that it was made from
	Agent   string // the session whose own token this is, if it is one
	Nonce   string

	browser string          // the id of a browser's own token
	valid   context.Context // ends when the token is revoked; nil if it can't be
}

// IsAdministrator reports whether the caller may do what concerns every tenant.
func (c Caller) IsAdministrator() bool {
	return c.Role == api.OperatorRole && c.Tenant == api.DefaultTenant
}

// Bind gives a context that is confined to the caller's tenant, and ends when their token does.
func (c Caller) Bind(ctx context.Context) (_ context.Context, release func()) {
	ctx = store.WithTenant(ctx, c.Tenant)
	if c.valid == nil {
		return ctx, func() {}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(c.valid, func() { cancel(ErrRevoked) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}

// OwnNonce keeps each caller's nonces apart, so that none can use up another's, or get their answer.
func (c Caller) OwnNonce() string {
	if c.Nonce == "" {
		return ""
	}
	return c.Tenant + " " + c.Actor + " " + c.Nonce
}

func (c Caller) nonceFor(request []any) (store.Nonce, error) {
	return store.NewNonce(c.OwnNonce(), request...)
}

// callerOf gives a token's holder the name that the log knows them by.
func callerOf(token store.Token) Caller {
	caller := Caller{Actor: string(token.Role), Role: token.Role, Tenant: token.Tenant, TokenID: token.ID}
	if token.Parent != "" {
		caller.TokenID = token.Parent
	}
	if token.Parent != "" && token.Role != api.WorkerRole {
		caller.Actor, caller.browser = "browser", token.ID
	}
	if token.Folder == "" {
		caller.Actor += ":" + token.Name
	}
	return caller
}

// AllTenants lifts what Bind confines, for the administrator.
func AllTenants(ctx context.Context) context.Context { return store.WithTenant(ctx, "") }
