package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/andon/andon/api"
)

// CreateToken makes a named token. The secret is returned only here, and can't be read later.
func (c *Client) CreateToken(ctx context.Context, token api.NewToken) (api.IssuedToken, error) {
	return fetch[api.IssuedToken](ctx, c, post("/tokens", token))
}

// Tokens lists the named tokens that the caller manages.
func (c *Client) Tokens(ctx context.Context) ([]api.TokenInfo, error) {
	list, err := fetch[api.TokenList](ctx, c, get("/tokens", nil))
	return list.Tokens, err
}

// RevokeToken revokes a named token. That closes its open streams, and signs out the browsers that it signed in.
func (c *Client) RevokeToken(ctx context.Context, id string) (api.TokenInfo, error) {
	return fetch[api.TokenInfo](ctx, c, request{method: http.MethodDelete, path: "/tokens/" + url.PathEscape(id)})
}

// NewSignInCode makes a one-time code, which a browser exchanges for a token of its own.
func (c *Client) NewSignInCode(ctx context.Context) (string, error) {
	result, err := fetch[api.SignInCode](ctx, c, post("/auth/codes", nil))
	return result.Code, err
}

// SignIn exchanges a sign-in code for a token. The client needs no token for this, and does not start to use the new one.
func (c *Client) SignIn(ctx context.Context, code string) (string, error) {
	result, err := fetch[api.Token](ctx, c, post("/auth/exchange", api.SignInCode{Code: code}))
	return result.Token, err
}

// SignOut revokes the client's token, if that token came from SignIn.
func (c *Client) SignOut(ctx context.Context) error {
	return c.send(ctx, request{method: http.MethodDelete, path: "/auth/token"})
}
