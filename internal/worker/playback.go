package worker

import (
	"context"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/holder/recording"
	"github.com/andon/andon/internal/worker/runtime"
)

// Playback reads a stretch of a session's recording.
func (w *Worker) Playback(_ context.Context, sessionID string, query api.PlaybackQuery) (api.Playback, error) {
	return recording.Play(runtime.RecordingDir(w.Host.SessionDir(sessionID)), query)
}
