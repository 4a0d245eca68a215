package terminal

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/holder/recording"
	"github.com/andon/andon/internal/worker/feature"
	"github.com/andon/andon/internal/worker/report"
	"github.com/andon/andon/internal/worker/session"
)

const screenFile = "screen.json"

// recordingTailSize is how much of the end of a recording is replayed in place of a screen that was not saved.
const recordingTailSize = 256 << 10

// runHook saves a run's last screen, and ends its viewers.
type runHook struct {
	feature.NopRunHook
	terminals *Feature
	session   *session.Session
	run       *session.Run
}

func (f *Feature) watchRun(_ context.Context, s *session.Session, run *session.Run) feature.RunHook {
	return runHook{terminals: f, session: s, run: run}
}

func (h runHook) Exited(ctx context.Context) {
	screen, err := h.saveScreen(ctx)
	if ctx.Err() != nil {
		return // The next worker process will find the terminal as it is.
	}
	report.LogFailure(ctx, "save the last screen", err, "session", h.session.ID)
	hubOf(h.run).End(screen)
}

// saveScreen saves and returns what the terminal shows. If the terminal is gone already, it returns LastScreen.
func (h runHook) saveScreen(ctx context.Context) (api.Screen, error) {
	screen, err := h.run.Runtime.Capture(ctx, h.session.ID)
	if err != nil {
		return h.terminals.LastScreen(h.session)
	}
	return screen, h.session.SaveJSON(screenFile, screen)
}

// LastScreen returns the saved screen of a session's last run. If none could be saved, it returns the end of the recording.
func (f *Feature) LastScreen(s *session.Session) (api.Screen, error) {
	var screen api.Screen
	if err := s.LoadJSON(screenFile, &screen); !errors.Is(err, fs.ErrNotExist) {
		return screen, err
	}
	recorded, err := recording.Open(recording.Dir(s.Dir))
	if err != nil {
		return screen, err
	}
	defer recorded.Close()
	return recorded.Tail(recordingTailSize)
}

// DeleteLastScreen deletes the saved screen, so that it can't be mistaken for the screen of the next run.
func (f *Feature) DeleteLastScreen(s *session.Session) error {
	return os.RemoveAll(filepath.Join(s.Dir, screenFile))
}
