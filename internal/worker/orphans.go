package worker

import (
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"

	"github.com/andon/andon/internal/lib/process"
	"github.com/andon/andon/internal/worker/runtime/tmux"
)

// EndOrphans ends the sessions that are still running although their folders have been deleted
// from a data folder. Nobody could see or stop them otherwise.
func EndOrphans(dataDir string) {
	endSessions(dataDir, func(folder string) bool {
		_, err := os.Lstat(folder)
		return errors.Is(err, fs.ErrNotExist)
	})
}

// EndAllSessions ends every session that was started from a data folder. It works even if the folder is gone.
func EndAllSessions(dataDir string) { endSessions(dataDir, func(string) bool { return true }) }

func endSessions(dataDir string, shouldEnd func(folder string) bool) {
	var ending sync.WaitGroup
	for _, folder := range process.MarksIn(filepath.Join(dataDir, "sessions")) {
		if shouldEnd(folder) {
			slog.Warn("stopping a session whose data folder was deleted or moved", "session", filepath.Base(folder))
			ending.Go(func() { tmux.EndProcesses(folder) })
		}
	}
	ending.Wait()
}
