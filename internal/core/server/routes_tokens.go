package server

import (
	"context"
	"net/http"

	"github.com/andon/andon/api"
)

type tokenInput struct {
	NonceParam
	Body api.NewToken
}

func (s *server) addTokenRoutes() {
	answer(s, operation("POST /tokens", "createToken", http.StatusCreated, "Make a named token, which is shown only now"),
		func(ctx context.Context, in *tokenInput) (api.IssuedToken, error) {
			return s.core.Auth.CreateToken(ctx, in.caller(ctx), identityOf(ctx).token, in.Body)
		})

	answer(s, only(operators, operation("GET /tokens", "listTokens", http.StatusOK, "List the tenant's tokens or, for the administrator, all")),
		func(ctx context.Context, _ *struct{}) (api.TokenList, error) {
			return s.core.Auth.Tokens(ctx, identityOf(ctx).Caller)
		})

	answer(s, operation("DELETE /tokens/{id}", "revokeToken", http.StatusOK, "End a token, its streams and its browsers"),
		func(ctx context.Context, in *ChangeParams) (api.TokenInfo, error) {
			return s.core.Auth.RevokeToken(ctx, in.caller(ctx), in.ID)
		})

	answer(s, only(people, operation("POST /auth/codes", "createSignInCode", http.StatusCreated, "Make a one-time code that gives a browser the caller's role")),
		func(ctx context.Context, _ *struct{}) (api.SignInCode, error) {
			return s.core.Auth.NewSignInCode(ctx, identityOf(ctx).Caller)
		})

	answer(s, only(anyone, operation("POST /auth/exchange", "signIn", http.StatusOK, "Trade a one-time code for a token")),
		func(ctx context.Context, in *struct{ Body api.SignInCode }) (api.Token, error) {
			return s.core.Auth.SignIn(ctx, in.Body)
		})

	act(s, only(people, operation("DELETE /auth/token", "signOut", http.StatusNoContent, "Revoke the calling browser's token")),
		func(ctx context.Context, _ *struct{}) error { return s.core.Auth.SignOut(ctx, identityOf(ctx).Caller) })
}
