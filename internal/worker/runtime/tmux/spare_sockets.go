package tmux

import (
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
)

// A socket is reached through any hard link to it. Each has a spare one in its session's
// folder, so a session stays in reach when someone deletes the folder of sockets.

// BridgeSuffix ends the name of the socket of a sandbox's bridge.
const BridgeSuffix = ".box"

var socketSuffixes = []string{serverSuffix, holderSuffix, ControllerSuffix, BridgeSuffix}

// socketNames are the two names of each socket of a run, less their suffixes.
type socketNames struct{ usual, spare string }

func (r *Runtime) socketsOf(id string) socketNames {
	return socketNames{usual: filepath.Join(r.host.SocketDir(), id), spare: filepath.Join(r.host.SessionDir(id), "socket")}
}

// createSpares links each socket that exists to its spare name.
func (s socketNames) createSpares() {
	for _, suffix := range socketSuffixes {
		_ = os.Link(s.usual+suffix, s.spare+suffix) // Without a spare, the run can still be stopped.
	}
}

func (s socketNames) removeSpares() (err error) {
	for _, suffix := range socketSuffixes {
		err = errors.Join(err, os.RemoveAll(s.spare+suffix))
	}
	return err
}

func (s socketNames) restore() {
	var restored []string
	for _, suffix := range socketSuffixes {
		if !isMissing(s.usual+suffix) || isMissing(s.spare+suffix) {
			continue
		}
		_ = os.Mkdir(filepath.Dir(s.usual), 0o700) // If this fails, so does the link.
		if os.Link(s.spare+suffix, s.usual+suffix) == nil {
			restored = append(restored, filepath.Base(s.usual)+suffix)
		}
	}
	if len(restored) > 0 {
		slog.Warn("a session's sockets were deleted, and have been put back", "folder", filepath.Dir(s.usual), "sockets", strings.Join(restored, " "))
	}
}

func isMissing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func (r *Runtime) RestoreSockets(id string) { r.socketsOf(id).restore() }

// reachableServer is server for a caller that is about to connect to tmux.
func (r *Runtime) reachableServer(id string) (server, error) {
	r.RestoreSockets(id)
	return r.server(id)
}
