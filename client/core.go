package client

import (
	"context"
	"net/http"

	"github.com/andon/andon/api"
)

// Health returns nil if the core is running.
func (c *Client) Health(ctx context.Context) error {
	_, err := fetch[api.Health](ctx, c, get("/health", nil))
	return err
}

// Ready returns nil if the core is the leader, and so can serve requests.
func (c *Client) Ready(ctx context.Context) error {
	_, err := fetch[api.Health](ctx, c, request{method: http.MethodGet, path: "/ready", aboutThisCore: true})
	return err
}

// Info describes the core, and the role of the client's token.
func (c *Client) Info(ctx context.Context) (api.Info, error) {
	return fetch[api.Info](ctx, c, get("/info", nil))
}

// Shutdown asks the core to exit, and does not wait until it has. Sessions keep running.
func (c *Client) Shutdown(ctx context.Context) error {
	return c.send(ctx, request{method: http.MethodPost, path: "/shutdown", aboutThisCore: true})
}
