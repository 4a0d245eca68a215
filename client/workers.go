package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/andon/andon/api"
)

// Drain stops a worker from taking new sessions, or lets it again.
func (c *Client) Drain(ctx context.Context, workerID string, draining bool) (api.Worker, error) {
	path := "/workers/" + url.PathEscape(workerID) + "/drain"
	return fetch[api.Worker](ctx, c, request{method: http.MethodPut, path: path, body: api.Drain{Draining: draining}})
}

// ForgetWorker takes a worker that is gone for good off the list. By force its sessions are removed with it.
func (c *Client) ForgetWorker(ctx context.Context, workerID string, force bool) (api.WorkerForgotten, error) {
	query := url.Values{"force": {strconv.FormatBool(force)}}
	return fetch[api.WorkerForgotten](ctx, c, request{method: http.MethodDelete, path: "/workers/" + url.PathEscape(workerID), query: query})
}
