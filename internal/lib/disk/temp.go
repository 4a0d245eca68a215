package disk

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const tempPrefix = "andon-scratch-"

// tempRoot returns $TMPDIR, or /tmp if that folder is missing. A logout can remove it while Andon keeps running.
func tempRoot() string {
	if _, err := os.Stat(os.TempDir()); errors.Is(err, os.ErrNotExist) {
		return "/tmp"
	}
	return os.TempDir()
}

// TempDir creates a temporary folder, which stays locked until remove is called. If this
// process is killed first, the lock is released, and SweepTempDirs can remove the folder.
func TempDir() (dir string, remove func(), _ error) {
	for {
		dir, err := os.MkdirTemp(tempRoot(), tempPrefix)
		if err != nil {
			return "", nil, err
		}
		lock, err := lockDir(dir, syscall.LOCK_SH)
		if _, statErr := os.Lstat(dir); errors.Is(statErr, os.ErrNotExist) {
			lock.Close()
			continue // SweepTempDirs removed the folder before it was locked.
		}
		if err != nil {
			return "", nil, errors.Join(err, os.Remove(dir))
		}
		return dir, func() {
			_ = os.RemoveAll(dir) // SweepTempDirs removes whatever is left.
			lock.Close()
		}, nil
	}
}

// SweepTempDirs removes the folders from TempDir that killed processes left behind.
func SweepTempDirs() {
	root := tempRoot()
	entries, _ := os.ReadDir(root) // There may be no such folder.
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), tempPrefix) || !isOwnedByUser(entry) {
			continue
		}
		dir := filepath.Join(root, entry.Name())
		if lock, err := lockDir(dir, syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
			_ = os.RemoveAll(dir) // The next sweep tries again.
			lock.Close()
		}
	}
}

func isOwnedByUser(entry os.DirEntry) bool {
	info, err := entry.Info()
	if err != nil {
		return false
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid()
}

func lockDir(dir string, how int) (*os.File, error) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(folder.Fd()), how); err != nil {
		return nil, errors.Join(err, folder.Close())
	}
	return folder, nil
}
