package client

import (
	"context"
	"iter"
	"net/url"

	"github.com/andon/andon/api"
)

// Input types into a session's terminal. Calls in flight together may arrive in any order.
func (c *Client) Input(ctx context.Context, id string, input api.Input) error {
	return c.send(ctx, post(sessionPath(id)+"/input", input))
}

// Resize sets the size of a session's terminal, for every viewer.
func (c *Client) Resize(ctx context.Context, id string, size api.Size) error {
	return c.send(ctx, post(sessionPath(id)+"/resize", size))
}

// Recording opens a session's recorded output.
func (c *Client) Recording(ctx context.Context, id string, format api.RecordingFormat) (api.Recording, error) {
	query := url.Values{}
	setUnlessEmpty(query, "format", string(format))
	response, err := c.open(ctx, get(sessionPath(id)+"/recording", query)) //nolint:bodyclose // the caller closes it
	if err != nil {
		return api.Recording{}, err
	}
	return api.Recording{ReadCloser: response.Body, Truncated: response.Header.Get(api.TruncatedHeader) == "true"}, nil
}

// Stream gives a terminal's frames over one connection, from an api.Screen up
// to an api.Exit, an api.Disconnect or an error. It does not reconnect, because
// the reader must then start from a new screen.
func (c *Client) Stream(ctx context.Context, id string) iter.Seq2[api.Frame, error] {
	return func(yield func(api.Frame, error) bool) {
		for message, err := range c.messages(ctx, get(sessionPath(id)+"/stream", nil)) {
			var frame api.Frame
			if err == nil {
				frame, err = api.DecodeFrame(message.name, message.data)
			}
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
