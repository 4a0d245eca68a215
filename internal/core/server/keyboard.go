package server

import (
	"context"
	"net/http"
	"strings"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/danielgtaylor/huma/v2"

	"github.com/andon/andon/api"
)

const maxNonce = 200

var (
	errNoUpgrade = api.NewProblem(http.StatusUpgradeRequired, api.CodeNotAWebsocket, "this route is a WebSocket").
			WithHint("have any proxy pass on the header Upgrade, or POST to the session's input")
	errBadKeystroke = api.Invalid(api.CodeBadRequest, "a message is a nonce of 1 to %d bytes, a mode and the keys, in UTF-8 with spaces between", maxNonce)
)

// openKeyboard takes the same input as the POST does, without the cost of a request for each key.
func (s *server) openKeyboard(ctx context.Context, in *SessionParam) (*huma.StreamResponse, error) {
	if err := s.core.Query.CheckSession(ctx, in.ID); err != nil {
		return nil, err
	}
	return raw(func(w http.ResponseWriter, r *http.Request) {
		if !strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
			writeProblem(w, errNoUpgrade)
			return
		}
		// The guard has checked the origin.
		socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{api.KeyboardProtocol}, InsecureSkipVerify: true})
		if err == nil {
			s.takeKeys(ctx, socket, in.ID)
		}
	}), nil
}

// takeKeys answers each message in turn, until the connection or the caller's token ends.
func (s *server) takeKeys(ctx context.Context, socket *websocket.Conn, id string) {
	hangUp := func() { _ = socket.CloseNow() } // The client may have gone.
	defer hangUp()
	// Given ctx, the library would watch it afresh for each part of each message.
	defer context.AfterFunc(ctx, hangUp)()
	socket.SetReadLimit(api.MaxBody)
	exchange, dropSocket := exchangeOf(ctx), func() { go hangUp() } // CloseNow waits for the reader.
	for {
		_, text, err := socket.Reader(context.Background())
		if err != nil {
			return
		}
		message, err := exchange.receive(ctx, text, -1, dropSocket)
		if err == nil {
			err = exchange.reserveDecoding(ctx, decodedByteCost*len(message))
		}
		// A client repeats by request what its socket lost, and then learns why.
		if err != nil || ctx.Err() != nil {
			return
		}
		var answer api.KeystrokeAnswer
		if err := s.typeKeystroke(ctx, id, string(message)); err != nil {
			answer.Problem = problemOf(err)
		}
		exchange.releaseBody()
		if wsjson.Write(ctx, socket, answer) != nil {
			return
		}
	}
}

func (s *server) typeKeystroke(ctx context.Context, id, message string) error {
	key, ok := api.ParseKeystroke(message)
	if !ok || len(key.Nonce) > maxNonce {
		return errBadKeystroke
	}
	done, err := s.beginChange()
	if err != nil {
		return err
	}
	defer done()
	caller := NonceParam{key.Nonce}.caller(ctx)
	return s.core.Relay.Input(ctx, caller.Actor, caller.ScopedKey(), id, key.Input)
}
