package worker

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/holder/recording"
)

const screenFile = "screen.json"

// replayedTail is how much of a recording stands in for a screen that was lost.
const replayedTail = 256 << 10

// keepScreen saves what an ended run's terminal shows, before it is destroyed.
func (s *session) keepScreen(ctx context.Context, r *run) (api.Screen, error) {
	screen, err := r.runtime.Capture(ctx, s.id)
	if err != nil {
		return s.lastScreen()
	}
	return screen, s.save(screenFile, screen)
}

// lastScreen is the saved screen or, where the terminal went before that could
// be saved, the end of the recording.
func (s *session) lastScreen() (screen api.Screen, err error) {
	if err := s.load(screenFile, &screen); !errors.Is(err, fs.ErrNotExist) {
		return screen, err
	}
	recorded, err := recording.Open(recording.Dir(s.dir))
	if err != nil {
		return screen, err
	}
	defer recorded.Close()
	return recorded.Tail(replayedTail)
}

// forgetScreen keeps one run's screen from passing for the next one's.
func (s *session) forgetScreen() error { return os.RemoveAll(filepath.Join(s.dir, screenFile)) }
