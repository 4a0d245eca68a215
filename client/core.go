package client

import (
	"context"
	"net/http"

	"github.com/andon/andon/api"
)

// Health succeeds if the core answers.
func (c *Client) Health(ctx context.Context) error {
	_, err := fetch[api.Health](ctx, c, get("/health", nil))
	return err
}

// Ready succeeds if the core leads.
func (c *Client) Ready(ctx context.Context) error {
	_, err := fetch[api.Health](ctx, c, request{method: http.MethodGet, path: "/ready", stays: true})
	return err
}

// Info describes the core.
func (c *Client) Info(ctx context.Context) (api.Info, error) {
	return fetch[api.Info](ctx, c, get("/info", nil))
}

// Shutdown asks the core to exit, and does not wait for that. Sessions go on.
func (c *Client) Shutdown(ctx context.Context) error {
	return c.send(ctx, request{method: http.MethodPost, path: "/shutdown", stays: true})
}

// Workers lists the workers, with their agents and runtimes.
func (c *Client) Workers(ctx context.Context) ([]api.Worker, error) {
	list, err := fetch[api.WorkerList](ctx, c, get("/workers", nil))
	return list.Workers, err
}

// NewSignInCode makes the one-time code that a browser trades for its own token.
func (c *Client) NewSignInCode(ctx context.Context) (string, error) {
	answer, err := fetch[api.SignInCode](ctx, c, post("/auth/codes", nil))
	return answer.Code, err
}

// SignIn trades a code for a token. The client needs no token for it, and does not take up the new one.
func (c *Client) SignIn(ctx context.Context, code string) (string, error) {
	answer, err := fetch[api.Token](ctx, c, post("/auth/exchange", api.SignInCode{Code: code}))
	return answer.Token, err
}

// SignOut revokes the client's token, if SignIn made it.
func (c *Client) SignOut(ctx context.Context) error {
	return c.send(ctx, request{method: http.MethodDelete, path: "/auth/token"})
}
