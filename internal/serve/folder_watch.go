package serve

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/andon/andon/internal/worker"
)

// watchInterval is how soon a deleted or moved data folder is noticed.
const watchInterval = time.Second

// folderWatch notices when a data folder is deleted or moved. It goes by the one file without
// which the folder's sessions can never be found again.
type folderWatch struct {
	path  string
	first fs.FileInfo
}

func newFolderWatch(dataDir, name string) (*folderWatch, error) {
	path := filepath.Join(dataDir, name)
	first, err := os.Stat(path)
	if err != nil {
		return nil, folderGoneError{path}
	}
	return &folderWatch{path: path, first: first}, nil
}

// run returns a folderGoneError, or nil when ctx ends. It calls present each time that it finds the folder.
func (w *folderWatch) run(ctx context.Context, present func()) error {
	for ticks := time.Tick(watchInterval); ; {
		select {
		case <-ticks:
		case <-ctx.Done():
			return nil
		}
		now, err := os.Stat(w.path)
		if errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(w.first, now) {
			return folderGoneError{w.path}
		}
		present()
	}
}

type folderGoneError struct{ path string }

func (e folderGoneError) Error() string {
	return fmt.Sprintf("the data folder %s, or its %s, was deleted or moved, so its sessions have been stopped\n"+
		"start again. If it was moved, pass its new path as --data, and then run `andon resume --lost`",
		filepath.Dir(e.path), filepath.Base(e.path))
}

// stopSessionsIfGone ends the sessions that would otherwise run on unseen, if err says that their data folder has gone.
func stopSessionsIfGone(err error) {
	gone, ok := errors.AsType[folderGoneError](err)
	if !ok {
		return
	}
	if _, err := os.Stat(gone.path); err == nil {
		worker.EndOrphans(filepath.Dir(gone.path)) // Another process has started there, and may have sessions of its own.
	} else {
		worker.EndAllSessions(filepath.Dir(gone.path))
	}
}
