package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/andon/andon/api"
)

// Drain stops a worker from taking new sessions, or lets it again.
func (c *Client) Drain(ctx context.Context, workerID string, draining bool) (api.Worker, error) {
	path := "/workers/" + url.PathEscape(workerID) + "/drain"
	return fetch[api.Worker](ctx, c, request{method: http.MethodPut, path: path, body: api.Drain{Draining: draining}})
}
