package worker

import (
	"context"

	"github.com/andon/andon/api"
)

// Playback reads a stretch of a session's recording.
func (w *Worker) Playback(context.Context, string, api.PlaybackQuery) (api.Playback, error) {
	return api.Playback{}, api.Unsupported("no playback")
}
