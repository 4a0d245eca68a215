package client

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"strconv"

	"github.com/coder/websocket"

	"github.com/andon/andon/api"
)

// maxKeystrokeSize is the largest message that goes over the WebSocket. A longer one is a paste, which is not urgent.
const maxKeystrokeSize = 1024

// Keyboard types into one session like [Client.Input], but with less delay, because it uses a
// WebSocket. If the WebSocket can't send an input, Keyboard falls back to Input with the same
// idempotency key. It is not safe for concurrent use.
type Keyboard struct {
	client    *Client
	sessionID string
	socket    *websocket.Conn // nil while it is not connected
	blocked   bool            // the WebSocket was refused, for example by a proxy that does not support WebSockets
	keyPrefix string          // each idempotency key is this random text followed by count
	count     int
}

// Keyboard returns a keyboard for a session. It connects at the first input, and again after a disconnection.
func (c *Client) Keyboard(id string) *Keyboard {
	return &Keyboard{client: c, sessionID: id, keyPrefix: rand.Text()}
}

// Type returns once the input has been typed and recorded in the event log.
func (k *Keyboard) Type(ctx context.Context, input api.Input) error {
	idempotencyKey, hasKey := idempotencyKeyFrom(ctx)
	if !hasKey {
		k.count++
		idempotencyKey = k.keyPrefix + strconv.Itoa(k.count)
	}
	if k.socket == nil && !k.blocked {
		k.connect(ctx)
	}
	message, fits := encodeKeystroke(api.Keystroke{Nonce: idempotencyKey, Input: input})
	if fits && k.socket != nil && ctx.Err() == nil {
		answer, err := k.exchange(ctx, []byte(message))
		if err == nil && answer.Problem == nil {
			return nil
		}
		// Reconnect after any failure, because the next input may have to go to another core.
		k.Close()
		if err == nil {
			return answer.Problem
		}
	}
	return k.client.Input(WithNonce(ctx, idempotencyKey), k.sessionID, input)
}

// encodeKeystroke returns a keystroke's message. fits is false if the
// message is too long, or if the core would not read back the same keystroke.
func encodeKeystroke(key api.Keystroke) (message string, fits bool) {
	message = key.String()
	parsed, ok := api.ParseKeystroke(message)
	return message, ok && parsed == key && len(message) <= maxKeystrokeSize
}

// connect tries to open the WebSocket. It returns no error, because the fallback to Input reports the cause.
func (k *Keyboard) connect(ctx context.Context) {
	core, err := k.client.locate()
	if err != nil {
		return
	}
	options := &websocket.DialOptions{HTTPClient: k.client.http, HTTPHeader: http.Header{"Authorization": {"Bearer " + core.Token}}}
	socket, response, _ := websocket.Dial(ctx, core.URL+"/api"+sessionPath(k.sessionID)+"/keyboard", options) //nolint:bodyclose // the library has closed it
	k.socket = socket
	k.blocked = socket == nil && response != nil && response.StatusCode < http.StatusInternalServerError
}

// exchange sends one keystroke, and waits for its answer.
func (k *Keyboard) exchange(ctx context.Context, message []byte) (answer api.KeystrokeAnswer, err error) {
	// The write needs no deadline: one short message at a time always fits in the connection's buffer.
	if err := k.socket.Write(context.Background(), websocket.MessageText, message); err != nil {
		return answer, err
	}
	ctx, cancel := context.WithTimeout(ctx, silenceTimeout)
	defer cancel()
	_, message, err = k.socket.Read(ctx)
	if err != nil {
		return answer, err
	}
	err = json.Unmarshal(message, &answer)
	return answer, err
}

// Close closes the WebSocket.
func (k *Keyboard) Close() {
	if k.socket != nil {
		_ = k.socket.CloseNow() // It may be broken already.
		k.socket = nil
	}
}
