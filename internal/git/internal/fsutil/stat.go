package fsutil

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// The resolution of file times. A time with no nanoseconds comes from a file system with a coarse clock.
const (
	fineTick   = 50 * time.Millisecond
	coarseTick = 2 * time.Second
)

// ChangeTime returns a file's ctime, which no program can set. It does not follow a symbolic link.
func ChangeTime(file string) (time.Time, error) {
	var stat unix.Stat_t
	err := unix.Lstat(file, &stat)
	return time.Unix(stat.Ctim.Unix()), err
}

// ChangedSince returns the regular files among the paths that have changed since a time.
func ChangedSince(top string, paths []string, since time.Time) (found []string) {
	for _, path := range paths {
		file := filepath.Join(top, path)
		if changed, err := ChangeTime(file); err != nil || !changed.After(since) {
			continue
		}
		if info, err := os.Lstat(file); err == nil && info.Mode().IsRegular() {
			found = append(found, path)
		}
	}
	return found
}

// Fingerprint returns a file's stat data as a string, or "" if there is no such file. If settled is true, any later
// write will change the fingerprint.
func Fingerprint(path string) (id string, settled bool) {
	var stat unix.Stat_t
	if err := unix.Lstat(path, &stat); err != nil {
		return "", errors.Is(err, unix.ENOENT)
	}
	// Two writes within one tick of the file system's clock get the same time.
	tick := fineTick
	if stat.Ctim.Nsec == 0 {
		tick = coarseTick
	}
	// Callers pass a folder only for a nested repository, whose HEAD can change while the folder's stat data does
	// not.
	settled = stat.Mode&unix.S_IFMT != unix.S_IFDIR && time.Since(time.Unix(stat.Ctim.Unix())) > tick
	return fmt.Sprint(stat.Ino, stat.Mode, stat.Size, stat.Mtim, stat.Ctim), settled
}

// UnchangedSince reports whether a path has certainly not changed since a time. For a deleted path it checks the
// folder above.
func UnchangedSince(top, name string, since time.Time) bool {
	changed, err := ChangeTime(filepath.Join(top, name))
	if errors.Is(err, os.ErrNotExist) && name != "." {
		return UnchangedSince(top, path.Dir(name), since)
	}
	if changed.Nanosecond() == 0 {
		changed = changed.Add(coarseTick) // This file system rounds its times down.
	}
	return err == nil && !changed.After(since)
}
