package client

import (
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"net/url"

	"github.com/andon/andon/api"
)

// Send queues a message, or with Steer breaks into the turn. A message.settled event says how it went.
func (c *Client) Send(ctx context.Context, id string, message api.NewMessage) (api.Message, error) {
	return fetch[api.Message](ctx, c, post(sessionPath(id)+"/messages", message))
}

// Configure changes the settings that it is given. A model.changed event follows if the agent takes the model.
func (c *Client) Configure(ctx context.Context, id string, settings api.Settings) (api.Session, error) {
	return fetch[api.Session](ctx, c, request{method: http.MethodPatch, path: sessionPath(id), body: settings})
}

// Deltas gives the text that a session's agent is writing, over one connection.
// Unless the reader stops first, the last item is an error.
func (c *Client) Deltas(ctx context.Context, id string) iter.Seq2[api.Delta, error] {
	// The stream is the log's too. No event has this type, so the deltas come alone.
	query := url.Values{"chat": {id}, "type": {api.DeltaEvent}}
	return func(yield func(api.Delta, error) bool) {
		for message, err := range c.messages(ctx, get("/events", query)) {
			if err == nil && message.name != api.DeltaEvent {
				continue
			}
			var delta api.Delta
			if err == nil {
				err = json.Unmarshal(message.data, &delta)
			}
			if !yield(delta, err) || err != nil {
				return
			}
		}
	}
}
