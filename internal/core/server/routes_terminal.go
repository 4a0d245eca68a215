package server

import (
	"context"
	"net/http"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"github.com/andon/andon/api"
)

var recordingTypes = map[api.RecordingFormat]string{
	api.Asciicast: "application/x-asciicast",
	api.RawBytes:  bytesType,
}

var errNoNonce = api.NewProblem(http.StatusBadRequest, api.CodeNonceRequired, "this request needs an %s", api.NonceHeader).
	WithHint("send a new random one each time, and the same one to retry")

type typingInput struct {
	ChangeParams
	Body api.Input
}

type resizeInput struct {
	ChangeParams
	Body api.Size
}

type recordingInput struct {
	SessionParam
	Format api.RecordingFormat `query:"format" enum:"asciicast,raw" default:"asciicast"`
}

func (s *server) addTerminalRoutes() {
	handle(s, answering(operation("GET /sessions/{id}/stream", "streamTerminal", http.StatusOK, "Watch the terminal"),
		map[string]*huma.Schema{eventStreamType: {OneOf: frameMessages(s.schemas(), "")}}), s.streamTerminal)

	act(s, operation("POST /sessions/{id}/input", "sendInput", http.StatusNoContent, "Type into the terminal; needs a nonce"),
		func(ctx context.Context, in *typingInput) error {
			if in.Nonce == "" {
				return errNoNonce
			}
			caller := in.caller(ctx)
			return s.core.Relay.Input(ctx, caller.Actor, caller.ScopedKey(), in.ID, in.Body)
		})

	handle(s, only(operators, operation("GET /sessions/{id}/keyboard", "openKeyboard", http.StatusSwitchingProtocols,
		"A WebSocket that takes NONCE MODE KEYS, and answers each with {} or {problem}")), s.openKeyboard)

	act(s, operation("POST /sessions/{id}/resize", "resize", http.StatusNoContent, "Set the terminal's size"),
		func(ctx context.Context, in *resizeInput) error {
			return s.core.Work.Resize(ctx, in.caller(ctx), in.ID, in.Body)
		})

	text := &huma.Schema{Type: huma.TypeString}
	handle(s, answering(operation("GET /sessions/{id}/recording", "getRecording", http.StatusOK, "Read the recorded output"),
		map[string]*huma.Schema{recordingTypes[api.Asciicast]: text, recordingTypes[api.RawBytes]: text}), s.sendRecording)
}

func (s *server) streamTerminal(ctx context.Context, in *SessionParam) (*huma.StreamResponse, error) {
	if err := s.core.Query.CheckSession(ctx, in.ID); err != nil {
		return nil, err
	}
	return raw(func(w http.ResponseWriter, r *http.Request) {
		if stream := s.openStream(ctx, w, r); stream != nil {
			defer stream.close()
			s.sendTerminal(stream, in.ID, "")
		}
	}), nil
}

func (s *server) sendTerminal(stream *eventStream, id, prefix string) {
	send := func(frame api.Frame) error {
		return stream.send(message{name: prefix + frame.FrameName(), data: frame})
	}
	if err := s.core.Relay.Stream(stream.ctx, id, send); err != nil {
		_ = send(api.Disconnect{Reason: api.AsProblem(err).Detail}) // The client may have gone.
	}
}

func (s *server) sendRecording(ctx context.Context, in *recordingInput) (*huma.StreamResponse, error) {
	recording, err := s.core.Relay.Recording(ctx, in.ID, in.Format)
	if err != nil {
		return nil, err
	}
	return raw(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set(api.TruncatedHeader, strconv.FormatBool(recording.Truncated))
		sendAll(w, recordingTypes[in.Format], recording)
	}), nil
}
