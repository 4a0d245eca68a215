package server

import (
	"context"
	"net/http"
	"strings"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/danielgtaylor/huma/v2"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/server/limits"
)

var (
	errNoUpgrade = api.NewProblem(http.StatusUpgradeRequired, api.CodeNotAWebsocket, "this route is a WebSocket").
			WithHint("have any proxy pass on the header Upgrade, or POST to the session's input")
	errBadKeystroke = api.Invalid(api.CodeBadRequest, "a message is a nonce of 1 to %d bytes, a mode and the keys, in UTF-8 with spaces between", maxIdempotencyKeyLength)
)

// openKeyboard opens a WebSocket that takes the same input as POST /sessions/{id}/input, without the cost of a request for each key.
func (s *server) openKeyboard(ctx context.Context, in *IDParam) (*huma.StreamResponse, error) {
	if err := s.core.Query.CheckSession(ctx, in.ID); err != nil {
		return nil, err
	}
	return rawResponse(func(w http.ResponseWriter, r *http.Request) {
		if !strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
			writeProblem(w, errNoUpgrade)
			return
		}
		// The library's own origin check is skipped, because checkOrigin has already run.
		socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{api.KeyboardProtocol}, InsecureSkipVerify: true})
		if err == nil {
			s.serveKeyboard(ctx, socket, in.ID)
		}
	}), nil
}

// serveKeyboard answers each message in turn, until the connection closes or the caller's token is revoked.
func (s *server) serveKeyboard(ctx context.Context, socket *websocket.Conn, sessionID string) {
	closeSocket := func() { _ = socket.CloseNow() } // The client may have gone.
	defer closeSocket()
	// ctx is watched once, here. If ctx were passed to Reader, the library would start a new watch for each read.
	stopWatching := context.AfterFunc(ctx, closeSocket)
	defer stopWatching()
	socket.SetReadLimit(api.MaxBody)
	limited := limits.FromContext(ctx)
	dropSocket := func() { go closeSocket() } // CloseNow waits for the reader, and dropSocket must not block.
	for {
		_, text, err := socket.Reader(context.Background())
		if err != nil {
			return
		}
		message, err := limited.ReadMessage(ctx, text, dropSocket)
		// No error is sent here. The client repeats the lost input as a request, whose response has the cause.
		if err != nil || ctx.Err() != nil {
			return
		}
		var answer api.KeystrokeAnswer
		if err := s.typeKeystroke(ctx, sessionID, string(message)); err != nil {
			answer.Problem = toProblem(err)
		}
		limited.ReleaseBody()
		if err := wsjson.Write(ctx, socket, answer); err != nil {
			return
		}
	}
}

func (s *server) typeKeystroke(ctx context.Context, sessionID, message string) error {
	key, ok := api.ParseKeystroke(message)
	if !ok || len(key.Nonce) > maxIdempotencyKeyLength {
		return errBadKeystroke
	}
	done, err := s.beginWrite()
	if err != nil {
		return err
	}
	defer done()
	caller := IdempotencyKeyParam{key.Nonce}.caller(ctx)
	return s.core.Relay.Input(ctx, caller.Actor, caller.ScopedKey(), sessionID, key.Input)
}
