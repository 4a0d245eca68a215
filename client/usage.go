package client

import (
	"context"

	"github.com/andon/andon/api"
)

// Usage returns the usage that the list of sessions does not show: that of removed sessions.
func (c *Client) Usage(ctx context.Context) (api.UsageReport, error) {
	return fetch[api.UsageReport](ctx, c, get("/usage", nil))
}
