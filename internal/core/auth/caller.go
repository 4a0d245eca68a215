package auth

import (
	"context"
	"net/http"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/idempotent"
	"github.com/andon/andon/internal/core/store"
)

// ErrRevoked refuses a revoked token. It is also the cause with which that token's open requests are cancelled.
var ErrRevoked = api.NewProblem(http.StatusUnauthorized, api.CodeUnauthorized, "the token has been revoked").WithHint("ask an operator for another")

// Caller is the sender of a request.
type Caller struct {
	Actor          string // the caller's name in the event log
	Role           api.TokenRole
	Tenant         string
	TokenID        string // the token that was sent or, for a child token, its parent
	Agent          string // the session's id, if a session's own token was sent
	IdempotencyKey string // as it came with the request; may be empty

	browserTokenID string          // set if a browser's token was sent
	untilRevoked   context.Context // nil if the token can't be revoked
}

// IsAdministrator reports whether the caller may do things that affect every tenant.
func (c Caller) IsAdministrator() bool {
	return c.Role == api.OperatorRole && c.Tenant == api.DefaultTenant
}

func (c Caller) managesTenant(tenant string) bool { return c.Tenant == tenant || c.IsAdministrator() }

// Bind returns a context in which the store shows only the caller's tenant.
// The context is cancelled when the caller's token is revoked.
func (c Caller) Bind(ctx context.Context) (_ context.Context, release func()) {
	ctx = store.WithTenant(ctx, c.Tenant)
	if c.untilRevoked == nil {
		return ctx, func() {}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(c.untilRevoked, func() { cancel(ErrRevoked) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}

// AllTenants returns a context in which the store shows every tenant again. It is for the administrator.
func AllTenants(ctx context.Context) context.Context { return store.WithTenant(ctx, "") }

// ScopedKey returns the idempotency key with the caller's name added, or "" if there is no key.
// That way no caller can use up another caller's key, or get the answer stored under it.
func (c Caller) ScopedKey() string {
	if c.IdempotencyKey == "" {
		return ""
	}
	return c.Tenant + " " + c.Actor + " " + c.IdempotencyKey
}

// Request ties the caller's idempotency key to the content of their request.
func (c Caller) Request(content ...any) idempotent.Request {
	return idempotent.NewRequest(c.ScopedKey(), content...)
}

// WithoutKey returns the caller for one step of a larger request, which must not use up that request's key.
func (c Caller) WithoutKey() Caller {
	c.IdempotencyKey = ""
	return c
}

// callerOf returns the caller that a stored token belongs to.
func callerOf(token store.Token) Caller {
	caller := Caller{Actor: string(token.Role), Role: token.Role, Tenant: token.Tenant, TokenID: token.ID}
	if token.Parent != "" {
		caller.TokenID = token.Parent
	}
	if token.Parent != "" && token.Role != api.WorkerRole {
		caller.Actor = "browser"
		caller.browserTokenID = token.ID
	}
	if token.Folder == "" {
		caller.Actor += ":" + token.Name
	}
	return caller
}
