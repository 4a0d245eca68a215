package runtime

import (
	"path/filepath"

	"github.com/andon/andon/internal/config"
)

// Host is what a runtime needs to know about the worker's machine.
type Host struct {
	DataDir string
	// Executable is the path of the andon binary, which is also each session's holder.
	Executable string
	// Config is called for each start, so that an edit of the config needs no restart.
	Config func() (config.Config, error)
}

// SessionDir returns the folder for all files that the worker keeps for a session, except its worktree.
func (h Host) SessionDir(id string) string { return filepath.Join(h.DataDir, "sessions", id) }

// SocketDir returns the folder for the sockets of all sessions.
func (h Host) SocketDir() string { return filepath.Join(h.DataDir, "run") }
