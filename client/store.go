package client

import (
	"context"
	"io"

	"github.com/andon/andon/api"
)

// Search returns one page of the titles, messages and tool calls that contain every word of the query, newest first.
func (c *Client) Search(ctx context.Context, q api.SearchQuery) (api.HitPage, error) {
	query := pageQuery(q.Cursor, q.Limit)
	query.Set("q", q.Text)
	return fetch[api.HitPage](ctx, c, get("/search", query))
}

// Prune removes old sessions, and deletes their history.
func (c *Client) Prune(ctx context.Context, request api.Prune) (api.PruneReport, error) {
	return fetch[api.PruneReport](ctx, c, post("/prune", request))
}

// Backup writes a copy of the whole store, and returns its size in bytes.
// The copy includes the values of each session's env, which may be secrets.
func (c *Client) Backup(ctx context.Context, to io.Writer) (int64, error) {
	response, err := c.open(ctx, get("/backup", nil))
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	return io.Copy(to, response.Body)
}

// Usage returns the usage of removed sessions, which the list of sessions does not show.
func (c *Client) Usage(ctx context.Context) (api.UsageReport, error) {
	return fetch[api.UsageReport](ctx, c, get("/usage", nil))
}
