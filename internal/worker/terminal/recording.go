package terminal

import (
	"context"
	"errors"
	"io"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/holder/recording"
)

func (f *Feature) playback(_ context.Context, sessionID string, query api.PlaybackQuery) (api.Playback, error) {
	return recording.Play(recording.Dir(f.Machine.SessionDir(sessionID)), query)
}

func (f *Feature) openRecording(_ context.Context, sessionID string, format api.RecordingFormat) (api.Recording, error) {
	recorded, err := recording.Open(recording.Dir(f.Machine.SessionDir(sessionID)))
	if err != nil {
		return api.Recording{}, err
	}
	write := recorded.WriteAsciicast
	if format == api.RawBytes {
		write = recorded.WriteRaw
	}
	reader, writer := io.Pipe()
	go func() {
		err := write(writer)
		writer.CloseWithError(errors.Join(err, recorded.Close()))
	}()
	return api.Recording{ReadCloser: reader, Truncated: recorded.Truncated}, nil
}
