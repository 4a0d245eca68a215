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

// longestKeystroke leaves a paste, which is in no hurry, to a request.
const longestKeystroke = 1024

// Keyboard types into one session as Input does, but sooner, over a WebSocket.
// What that can't carry goes by Input, under the same nonce. It is for one goroutine.
type Keyboard struct {
	client  *Client
	id      string
	socket  *websocket.Conn
	blocked bool   // by a proxy that passes no WebSocket
	name    string // random: with the count, it makes each nonce
	count   int
}

// Keyboard connects at the first key, and again after it has been cut off.
func (c *Client) Keyboard(id string) *Keyboard {
	return &Keyboard{client: c, id: id, name: rand.Text()}
}

// Type returns once the input has been typed and audited.
func (k *Keyboard) Type(ctx context.Context, input api.Input) error {
	nonce, given := ctx.Value(nonceKey{}).(string)
	if !given {
		k.count++
		nonce = k.name + strconv.Itoa(k.count)
	}
	if k.socket == nil && !k.blocked {
		k.connect(ctx)
	}
	key := api.Keystroke{Nonce: nonce, Input: input}
	message := key.String()
	if read, ok := api.ParseKeystroke(message); ok && read == key && len(message) <= longestKeystroke && k.socket != nil && ctx.Err() == nil {
		answer, err := k.exchange(ctx, []byte(message))
		if err == nil && answer.Problem == nil {
			return nil
		}
		// Whatever went wrong, the next key may be for another core.
		k.Close()
		if err == nil {
			return answer.Problem
		}
	}
	return k.client.Input(WithNonce(ctx, nonce), k.id, input)
}

// connect leaves it to Input to say why it failed.
func (k *Keyboard) connect(ctx context.Context) {
	core, err := k.client.locate()
	if err != nil {
		return
	}
	options := &websocket.DialOptions{HTTPClient: k.client.http, HTTPHeader: http.Header{"Authorization": {"Bearer " + core.Token}}}
	socket, response, _ := websocket.Dial(ctx, core.URL+"/api"+sessionPath(k.id)+"/keyboard", options) //nolint:bodyclose // the library has closed it
	k.socket, k.blocked = socket, socket == nil && response != nil && response.StatusCode < http.StatusInternalServerError
}

func (k *Keyboard) exchange(ctx context.Context, message []byte) (answer api.KeystrokeAnswer, err error) {
	// One short message at a time always fits the connection's buffer.
	if err := k.socket.Write(context.Background(), websocket.MessageText, message); err != nil {
		return answer, err
	}
	ctx, cancel := context.WithTimeout(ctx, silenceLimit)
	defer cancel()
	_, message, err = k.socket.Read(ctx)
	if err != nil {
		return answer, err
	}
	err = json.Unmarshal(message, &answer)
	return answer, err
}

// Close hangs up.
func (k *Keyboard) Close() {
	if k.socket != nil {
		_ = k.socket.CloseNow() // It may be broken already.
		k.socket = nil
	}
}
