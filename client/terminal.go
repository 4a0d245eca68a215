package client

import (
	"context"
	"iter"
	"net/url"
	"time"

	"github.com/andon/andon/api"
)

// Input types into a session's terminal. Concurrent calls may arrive in any order.
func (c *Client) Input(ctx context.Context, id string, input api.Input) error {
	return c.send(ctx, post(sessionPath(id)+"/input", input))
}

// Resize sets the size of a session's terminal, for every viewer.
func (c *Client) Resize(ctx context.Context, id string, size api.Size) error {
	return c.send(ctx, post(sessionPath(id)+"/resize", size))
}

// Recording opens a session's recorded output. The caller must close it.
func (c *Client) Recording(ctx context.Context, id string, format api.RecordingFormat) (api.Recording, error) {
	query := url.Values{}
	setUnlessEmpty(query, "format", string(format))
	response, err := c.open(ctx, get(sessionPath(id)+"/recording", query)) //nolint:bodyclose // the caller closes it
	if err != nil {
		return api.Recording{}, err
	}
	return api.Recording{ReadCloser: response.Body, Truncated: response.Header.Get(api.TruncatedHeader) == "true"}, nil
}

// Stream streams a terminal's frames. The first is an api.Screen, and the last item is an
// api.Exit, an api.Disconnect or an error. Stream does not reconnect, because the caller
// would then have to start again from a new screen.
func (c *Client) Stream(ctx context.Context, id string) iter.Seq2[api.Frame, error] {
	return func(yield func(api.Frame, error) bool) {
		for message, err := range c.messages(ctx, get(sessionPath(id)+"/stream", nil)) {
			if err != nil {
				yield(nil, err)
				return
			}
			frame, err := api.DecodeFrame(message.name, message.data)
			if err != nil {
				yield(nil, err)
				return
			}
			switch frame.(type) {
			case nil: // a heartbeat, or a frame from a later release
			case api.Exit, api.Disconnect:
				yield(frame, nil)
				return
			default:
				if !yield(frame, nil) {
					return
				}
			}
		}
	}
}

// Playback returns the screen at a moment of a session's recording, and the output that followed.
func (c *Client) Playback(ctx context.Context, id string, q api.PlaybackQuery) (api.Playback, error) {
	query := url.Values{}
	setUnlessEmpty(query, "cursor", q.Cursor)
	if !q.At.IsZero() {
		query.Set("at", q.At.Format(time.RFC3339Nano))
	}
	return fetch[api.Playback](ctx, c, get(sessionPath(id)+"/playback", query))
}
