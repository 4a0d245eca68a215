package server

import (
	"context"
	"net/http"
	"time"

	"github.com/andon/andon/api"
)

type playbackInput struct {
	SessionParam
	At     time.Time `query:"at" doc:"The moment to seek to. By default, the start."`
	Cursor string    `query:"cursor" doc:"From an earlier answer, in place of at."`
}

func (s *server) addPlaybackRoutes() {
	answer(s, operation("GET /sessions/{id}/playback", "getPlayback", http.StatusOK, "Read the terminal as it was at a moment, and what followed"),
		func(ctx context.Context, in *playbackInput) (api.Playback, error) {
			return s.core.Relay.Playback(ctx, in.ID, api.PlaybackQuery{At: in.At, Cursor: in.Cursor})
		})
}
