package client

import (
	"context"
	"io"

	"github.com/andon/andon/api"
)

// Search gives one page of the titles, messages and tool calls that have every word of a text, newest first.
func (c *Client) Search(ctx context.Context, q api.SearchQuery) (api.HitPage, error) {
	query := pageQuery(q.Cursor, q.Limit)
	query.Set("q", q.Text)
	return fetch[api.HitPage](ctx, c, get("/search", query))
}

// Prune removes old sessions, and deletes their history.
func (c *Client) Prune(ctx context.Context, request api.Prune) (api.PruneReport, error) {
	return fetch[api.PruneReport](ctx, c, post("/prune", request))
}

// Backup writes a copy of the whole store, and gives its size. It holds the values of sessions' env.
func (c *Client) Backup(ctx context.Context, to io.Writer) (int64, error) {
	response, err := c.open(ctx, get("/backup", nil))
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	return io.Copy(to, response.Body)
}
