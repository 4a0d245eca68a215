package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/andon/andon/api"
)

// Workers lists the workers, with their agents and runtimes.
func (c *Client) Workers(ctx context.Context) ([]api.Worker, error) {
	list, err := fetch[api.WorkerList](ctx, c, get("/workers", nil))
	return list.Workers, err
}

// Drain stops a worker from taking new sessions. With draining false, the worker takes them again.
func (c *Client) Drain(ctx context.Context, workerID string, draining bool) (api.Worker, error) {
	path := "/workers/" + url.PathEscape(workerID) + "/drain"
	return fetch[api.Worker](ctx, c, request{method: http.MethodPut, path: path, body: api.Drain{Draining: draining}})
}

// ForgetWorker removes a worker that will not come back from the list of workers.
// With force, its sessions are removed too.
func (c *Client) ForgetWorker(ctx context.Context, workerID string, force bool) (api.WorkerForgotten, error) {
	query := url.Values{"force": {strconv.FormatBool(force)}}
	return fetch[api.WorkerForgotten](ctx, c, request{method: http.MethodDelete, path: "/workers/" + url.PathEscape(workerID), query: query})
}
