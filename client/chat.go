package client

import (
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"net/url"

	"github.com/andon/andon/api"
)

// Send queues a message for the agent. If Steer is set, the message interrupts the current turn.
// A message.settled event later says whether it was delivered.
func (c *Client) Send(ctx context.Context, id string, message api.NewMessage) (api.Message, error) {
	return fetch[api.Message](ctx, c, post(sessionPath(id)+"/messages", message))
}

// SendMessage is [Client.Send] for plain text.
func (c *Client) SendMessage(ctx context.Context, id, text string) (api.Message, error) {
	return c.Send(ctx, id, api.NewMessage{Text: text})
}

// Configure changes a session's settings. Fields that are not set stay as they are.
// If the agent accepts a new model, a model.changed event follows.
func (c *Client) Configure(ctx context.Context, id string, settings api.Settings) (api.Session, error) {
	return fetch[api.Session](ctx, c, request{method: http.MethodPatch, path: sessionPath(id), body: settings})
}

// Deltas streams the text that a session's agent is writing. It does not reconnect.
// Unless the caller stops the loop first, the last item is an error.
func (c *Client) Deltas(ctx context.Context, id string) iter.Seq2[api.Delta, error] {
	// The route also streams the event log. No logged event has this type, so only deltas arrive.
	query := url.Values{"chat": {id}, "type": {api.DeltaEvent}}
	return func(yield func(api.Delta, error) bool) {
		for message, err := range c.messages(ctx, get("/events", query)) {
			if err != nil {
				yield(api.Delta{}, err)
				return
			}
			if message.name != api.DeltaEvent {
				continue
			}
			var delta api.Delta
			err := json.Unmarshal(message.data, &delta)
			if !yield(delta, err) || err != nil {
				return
			}
		}
	}
}
