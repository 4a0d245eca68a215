package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/andon/andon/api"
)

// CreateToken makes a named token. The answer is the only place that has it.
func (c *Client) CreateToken(ctx context.Context, token api.NewToken) (api.IssuedToken, error) {
	return fetch[api.IssuedToken](ctx, c, post("/tokens", token))
}

// Tokens lists the named tokens that the caller manages.
func (c *Client) Tokens(ctx context.Context) ([]api.TokenInfo, error) {
	list, err := fetch[api.TokenList](ctx, c, get("/tokens", nil))
	return list.Tokens, err
}

// RevokeToken ends a named token, its open streams, and the browsers that it signed in.
func (c *Client) RevokeToken(ctx context.Context, id string) (api.TokenInfo, error) {
	return fetch[api.TokenInfo](ctx, c, request{method: http.MethodDelete, path: "/tokens/" + url.PathEscape(id)})
}
