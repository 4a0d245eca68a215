package server

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/server/limits"
)

// recordingTypes maps each format of a recording to its media type.
var recordingTypes = map[api.RecordingFormat]string{
	api.Asciicast: "application/x-asciicast",
	api.RawBytes:  bytesType,
}

type typingInput struct {
	WriteParams
	Body api.Input
}

type resizeInput struct {
	WriteParams
	Body api.Size
}

type recordingInput struct {
	IDParam
	Format api.RecordingFormat `query:"format" enum:"asciicast,raw" default:"asciicast"`
}

type playbackInput struct {
	IDParam
	At     time.Time `query:"at" doc:"The moment to seek to. By default, the start."`
	Cursor string    `query:"cursor" doc:"From an earlier response, in place of at."`
}

func addTerminalRoutes(s *server) {
	addRoute(s, newRoute("GET /sessions/{id}/stream", "streamTerminal", http.StatusOK, "Watch the terminal").
		withLoad(limits.Terminal).respondsWith(content{limits.EventStreamType: {OneOf: frameSchemas(s.schemas(), "")}}), s.streamTerminal)

	addNoContent(s, newRoute("POST /sessions/{id}/input", "sendInput", http.StatusNoContent, "Type into the terminal; needs an idempotency key"),
		func(ctx context.Context, in *typingInput) error {
			if in.IdempotencyKey == "" {
				return errNoIdempotencyKey
			}
			caller := in.caller(ctx)
			return s.core.Relay.Input(ctx, caller.Actor, caller.ScopedKey(), in.ID, in.Body)
		})

	addRoute(s, newRoute("GET /sessions/{id}/keyboard", "openKeyboard", http.StatusSwitchingProtocols, "A WebSocket that takes NONCE MODE KEYS, and answers each with {} or {problem}").
		openTo(operators).withLoad(limits.Keyboard), s.openKeyboard)

	addNoContent(s, newRoute("POST /sessions/{id}/resize", "resize", http.StatusNoContent, "Set the terminal's size"),
		func(ctx context.Context, in *resizeInput) error {
			return s.core.Work.Resize(ctx, in.caller(ctx), in.ID, in.Body)
		})

	text := &huma.Schema{Type: huma.TypeString}
	addRoute(s, newRoute("GET /sessions/{id}/recording", "getRecording", http.StatusOK, "Read the recorded output").
		withLoad(limits.Download).respondsWith(content{recordingTypes[api.Asciicast]: text, recordingTypes[api.RawBytes]: text}), s.sendRecording)

	addJSON(s, newRoute("GET /sessions/{id}/playback", "getPlayback", http.StatusOK, "Read the terminal as it was at a moment, and what followed"),
		func(ctx context.Context, in *playbackInput) (api.Playback, error) {
			worker, err := s.core.Relay.WorkerOf(ctx, in.ID)
			if err != nil {
				return api.Playback{}, err
			}
			return worker.Playback(ctx, in.ID, api.PlaybackQuery{At: in.At, Cursor: in.Cursor})
		})
}

func (s *server) streamTerminal(ctx context.Context, in *IDParam) (*huma.StreamResponse, error) {
	if err := s.core.Query.CheckSession(ctx, in.ID); err != nil {
		return nil, err
	}
	return rawResponse(func(w http.ResponseWriter, r *http.Request) {
		if stream := s.openStream(ctx, w, r); stream != nil {
			defer stream.close()
			s.sendTerminal(stream, in.ID, "")
		}
	}), nil
}

// sendTerminal sends a terminal's frames until the last one. prefix starts the name of each.
func (s *server) sendTerminal(stream *eventStream, sessionID, prefix string) {
	send := func(frame api.Frame) error {
		return stream.send(sseMessage{name: prefix + frame.FrameName(), data: frame})
	}
	if err := s.core.Relay.Stream(stream.ctx, sessionID, send); err != nil {
		_ = send(api.Disconnect{Reason: api.AsProblem(err).Detail}) // The client may have gone.
	}
}

func (s *server) sendRecording(ctx context.Context, in *recordingInput) (*huma.StreamResponse, error) {
	worker, err := s.core.Relay.WorkerOf(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	recording, err := worker.Recording(ctx, in.ID, in.Format)
	if err != nil {
		return nil, err
	}
	return rawResponse(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set(api.TruncatedHeader, strconv.FormatBool(recording.Truncated))
		sendFile(w, recordingTypes[in.Format], recording)
	}), nil
}
