package tmux

import (
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
)

// A unix socket can be reached through any hard link to it. Each of a run's sockets has a spare link in
// the session's folder, so the session stays reachable if someone deletes the folder of sockets.

// BridgeSuffix ends the name of the socket of a sandbox's bridge.
const BridgeSuffix = ".box"

var socketSuffixes = []string{serverSuffix, holderSuffix, ControllerSuffix, BridgeSuffix}

// socketNames has the two paths of a run's sockets, without the suffixes.
type socketNames struct{ usual, spare string }

func (r *Runtime) socketsOf(id string) socketNames {
	return socketNames{usual: filepath.Join(r.host.SocketDir(), id), spare: filepath.Join(r.host.SessionDir(id), "socket")}
}

// createSpares creates a spare link for each socket that exists.
func (s socketNames) createSpares() {
	for _, suffix := range socketSuffixes {
		_ = os.Link(s.usual+suffix, s.spare+suffix) // A failure is acceptable, because a run can be stopped without its sockets.
	}
}

func (s socketNames) removeSpares() (err error) {
	for _, suffix := range socketSuffixes {
		err = errors.Join(err, os.RemoveAll(s.spare+suffix))
	}
	return err
}

// restore recreates each missing socket from its spare.
func (s socketNames) restore() {
	var restored []string
	for _, suffix := range socketSuffixes {
		if !isMissing(s.usual+suffix) || isMissing(s.spare+suffix) {
			continue
		}
		_ = os.Mkdir(filepath.Dir(s.usual), 0o700) // If this fails, so does the link.
		if err := os.Link(s.spare+suffix, s.usual+suffix); err == nil {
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

// RestoreSockets implements runtime.Recoverer.
func (r *Runtime) RestoreSockets(id string) { r.socketsOf(id).restore() }

// reachableServer is like server, but first restores any deleted sockets. Use it before connecting to tmux.
func (r *Runtime) reachableServer(id string) (server, error) {
	r.RestoreSockets(id)
	return r.server(id)
}
