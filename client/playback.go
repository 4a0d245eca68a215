package client

import (
	"context"
	"net/url"
	"time"

	"github.com/andon/andon/api"
)

// Playback reads a stretch of a session's recording.
func (c *Client) Playback(ctx context.Context, id string, q api.PlaybackQuery) (api.Playback, error) {
	query := url.Values{}
	setUnlessEmpty(query, "cursor", q.Cursor)
	if !q.At.IsZero() {
		query.Set("at", q.At.Format(time.RFC3339Nano))
	}
	return fetch[api.Playback](ctx, c, get(sessionPath(id)+"/playback", query))
}
