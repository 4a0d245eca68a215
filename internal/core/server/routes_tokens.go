package server

import (
	"context"
	"net/http"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/server/limits"
)

type tokenInput struct {
	IdempotencyKeyParam
	Body api.NewToken
}

func addTokenRoutes(s *server) {
	addJSON(s, newRoute("POST /tokens", "createToken", http.StatusCreated, "Make a named token, which is shown only now"),
		func(ctx context.Context, in *tokenInput) (api.IssuedToken, error) {
			return s.core.Auth.CreateToken(ctx, in.caller(ctx), identityOf(ctx).token, in.Body)
		})

	addJSON(s, newRoute("GET /tokens", "listTokens", http.StatusOK, "List the tenant's tokens or, for the administrator, all").
		openTo(operators).withLoad(limits.StoreRead),
		func(ctx context.Context, _ *struct{}) (api.TokenList, error) {
			return s.core.Auth.Tokens(ctx, identityOf(ctx).Caller)
		})

	addJSON(s, newRoute("DELETE /tokens/{id}", "revokeToken", http.StatusOK, "Revoke a token, close its streams and sign out its browsers"),
		func(ctx context.Context, in *WriteParams) (api.TokenInfo, error) {
			return s.core.Auth.RevokeToken(ctx, in.caller(ctx), in.ID)
		})

	addJSON(s, newRoute("POST /auth/codes", "createSignInCode", http.StatusCreated, "Make a one-time code that gives a browser the caller's role").
		openTo(people),
		func(ctx context.Context, _ *struct{}) (api.SignInCode, error) {
			return s.core.Auth.NewSignInCode(ctx, identityOf(ctx).Caller)
		})

	addJSON(s, newRoute("POST /auth/exchange", "signIn", http.StatusOK, "Exchange a one-time code for a token").
		openTo(anyone),
		func(ctx context.Context, in *struct{ Body api.SignInCode }) (api.Token, error) {
			return s.core.Auth.SignIn(ctx, in.Body)
		})

	addNoContent(s, newRoute("DELETE /auth/token", "signOut", http.StatusNoContent, "Revoke the calling browser's token").
		openTo(people),
		func(ctx context.Context, _ *struct{}) error { return s.core.Auth.SignOut(ctx, identityOf(ctx).Caller) })
}
