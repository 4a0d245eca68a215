package runtime

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// maxSocketDir leaves room for a socket's name within the 103 bytes of macOS.
const maxSocketDir = 103 - len("/12345678-12345678.tmux")

// SocketDir is the folder in which sessions' sockets lie.
func (h Host) SocketDir() string { return filepath.Join(h.DataDir, "run") }

// Socket gives a path that reaches a socket in SocketDir. When the plain one
// would be too long, it leads through a link in a private runtime folder. The
// link is made anew if it has gone, so cleaning /tmp cuts no session off.
func (h Host) Socket(name string) (string, error) {
	dir := h.SocketDir()
	if len(dir) <= maxSocketDir {
		return filepath.Join(dir, name), nil
	}
	private := filepath.Join(cmp.Or(os.Getenv("XDG_RUNTIME_DIR"), "/tmp"), fmt.Sprintf("andon-%d", os.Getuid()))
	if err := makePrivate(private); err != nil {
		return "", err
	}
	link := filepath.Join(private, fmt.Sprintf("%.8x", sha256.Sum256([]byte(dir))))
	if err := os.Symlink(dir, link); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return filepath.Join(link, name), nil
}

func makePrivate(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); !ok || int(stat.Uid) != os.Getuid() || info.Mode() != fs.ModeDir|0o700 {
		return fmt.Errorf("%s is not a private folder of yours\nremove it, or set XDG_RUNTIME_DIR", dir)
	}
	return nil
}
