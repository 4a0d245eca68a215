package serve

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/datadir"
	"github.com/andon/andon/internal/worker"
)

// watchInterval is how soon a deleted or moved data folder is noticed.
const watchInterval = time.Second

// folderWatch notices when a data folder is deleted or moved. It watches the one file that is needed to find the
// folder's sessions again.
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

// run returns a folderGoneError, or nil when ctx ends. It calls present after each check that finds the folder.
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

func (e folderGoneError) Error() string { return e.Unwrap().Error() }

// Unwrap returns the problem to show to the user.
func (e folderGoneError) Unwrap() error {
	return api.Failure(codeDataFolderGone, "the data folder %s, or its %s, was deleted or moved, so its sessions have been stopped",
		filepath.Dir(e.path), filepath.Base(e.path)).
		WithHint("start again. If it was moved, pass its new path as --data, and then run `andon resume --lost`")
}

// stopSessionsIfGone stops the sessions if err says that their data folder is gone. Without the folder, nothing could
// reach or stop them later.
func stopSessionsIfGone(err error) {
	gone, ok := errors.AsType[folderGoneError](err)
	if !ok {
		return
	}
	if _, err := os.Stat(gone.path); err == nil {
		worker.EndOrphans(filepath.Dir(gone.path)) // Another process now uses that path, and may have sessions of its own.
	} else {
		worker.EndAllSessions(filepath.Dir(gone.path))
	}
}

// watchFolder shuts the core down if its data folder is deleted or moved.
func (p *process) watchFolder() error {
	essential := datadir.IDFile
	if p.Database == "" {
		essential = datadir.StoreFile
	}
	watch, err := newFolderWatch(p.DataDir, essential)
	if err != nil {
		return err
	}
	go func() { p.shutdown(watch.run(p.lifetime, p.restoreCoreFile)) }()
	return nil
}

// restoreCoreFile writes core.json again if it was deleted, because commands need it to find the core.
func (p *process) restoreCoreFile() {
	_, err := os.Lstat(filepath.Join(p.DataDir, api.CoreFileName))
	if !errors.Is(err, fs.ErrNotExist) {
		return
	}
	if err := p.folder.Announce(p.endpoints.local); err == nil {
		slog.Warn("core.json was deleted, and has been written again")
	}
}
