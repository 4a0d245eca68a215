package tmux

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/andon/andon/api"
)

// maxSocketDirLength leaves room for a socket's name within the 103 bytes that macOS allows for its path.
const maxSocketDirLength = 103 - len("/12345678-12345678.tmux")

const codeFolderNotPrivate = "folder_not_private"

// SocketPrefix returns the path of a run's sockets, without the suffix that tells them apart.
//
// If the direct path would be too long for a socket, the result goes through a symlink in a private temporary
// folder. Each call recreates that symlink if it is missing, so sessions stay reachable after a cleanup of /tmp.
func (r *Runtime) SocketPrefix(id string) (string, error) {
	dir := r.host.SocketDir()
	if len(dir) <= maxSocketDirLength {
		return filepath.Join(dir, id), nil
	}
	private := filepath.Join(cmp.Or(os.Getenv("XDG_RUNTIME_DIR"), "/tmp"), fmt.Sprintf("andon-%d", os.Getuid()))
	if err := makePrivateDir(private); err != nil {
		return "", err
	}
	symlink := filepath.Join(private, fmt.Sprintf("%.8x", sha256.Sum256([]byte(dir))))
	if err := os.Symlink(dir, symlink); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return filepath.Join(symlink, id), nil
}

// makePrivateDir creates dir if needed, and checks that only this user can use it.
func makePrivateDir(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); !ok || int(stat.Uid) != os.Getuid() || info.Mode() != fs.ModeDir|0o700 {
		return api.Failure(codeFolderNotPrivate, "%s is not a private folder of yours", dir).
			WithHint("remove it, or set XDG_RUNTIME_DIR")
	}
	return nil
}
