package worker

import (
	"context"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/holder/recording"
)

// Playback reads a stretch of a session's recording.
func (w *Worker) Playback(_ context.Context, sessionID string, query api.PlaybackQuery) (api.Playback, error) {
	return recording.Play(recording.Dir(w.Host.SessionDir(sessionID)), query)
}
