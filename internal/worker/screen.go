package worker

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/holder/recording"
	"github.com/andon/andon/internal/worker/session"
)

const screenFile = "screen.json"

// replayedTail is how much of a recording stands in for a screen that was lost.
const replayedTail = 256 << 10

// keepScreen saves what an ended run's terminal shows, before it is destroyed.
func keepScreen(s *session.Session, ctx context.Context, r *session.Run) (api.Screen, error) {
	screen, err := r.Runtime.Capture(ctx, s.ID)
	if err != nil {
		return lastScreen(s)
	}
	return screen, s.SaveJSON(screenFile, screen)
}

// lastScreen is the saved screen or, where the terminal went before that could
// be saved, the end of the recording.
func lastScreen(s *session.Session) (screen api.Screen, err error) {
	if err := s.LoadJSON(screenFile, &screen); !errors.Is(err, fs.ErrNotExist) {
		return screen, err
	}
	recorded, err := recording.Open(recording.Dir(s.Dir))
	if err != nil {
		return screen, err
	}
	defer recorded.Close()
	return recorded.Tail(replayedTail)
}

// forgetScreen keeps one run's screen from passing for the next one's.
func forgetScreen(s *session.Session) error { return os.RemoveAll(filepath.Join(s.Dir, screenFile)) }
