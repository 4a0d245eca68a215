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

func ChangeTime(file string) (time.Time, error) {
	var stat unix.Stat_t
	err := unix.Lstat(file, &stat)
	return time.Unix(stat.Ctim.Unix()), err
}

// ChangedSince returns the regular files among the paths that have changed since a time.
func ChangedSince(top string, paths []string, since time.Time) (busy []string) {
	for _, path := range paths {
		file := filepath.Join(top, path)
		if changed, err := ChangeTime(file); err != nil || !changed.After(since) {
			continue
		}
		if info, err := os.Lstat(file); err == nil && info.Mode().IsRegular() {
			busy = append(busy, path)
		}
	}
	return busy
}

// Fingerprint is a file's stat data. If it is settled, any later write will change it.
func Fingerprint(path string) (id string, settled bool) {
	var stat unix.Stat_t
	if err := unix.Lstat(path, &stat); err != nil {
		return "", errors.Is(err, unix.ENOENT)
	}
	// Two writes within one tick of the file system's clock get the same time.
	tick := 50 * time.Millisecond
	if stat.Ctim.Nsec == 0 {
		tick = 2 * time.Second
	}
	// A folder here is a repository, whose commit can change unseen.
	settled = stat.Mode&unix.S_IFMT != unix.S_IFDIR && time.Since(time.Unix(stat.Ctim.Unix())) > tick
	return fmt.Sprint(stat.Ino, stat.Mode, stat.Size, stat.Mtim, stat.Ctim), settled
}

// UnchangedSince reports whether a path is certain to be as it was at a time. A deleted one is judged by its folder.
func UnchangedSince(top, name string, since time.Time) bool {
	changed, err := ChangeTime(filepath.Join(top, name))
	if errors.Is(err, os.ErrNotExist) && name != "." {
		return UnchangedSince(top, path.Dir(name), since)
	}
	if changed.Nanosecond() == 0 {
		changed = changed.Add(2 * time.Second) // This file system rounds its times down.
	}
	return err == nil && !changed.After(since)
}
