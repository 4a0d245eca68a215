package fsutil

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"
	"time"

	"github.com/google/renameio/v2"
)

// MakeFolderNear makes an empty folder from which files can be renamed into the checkout at top.
// It tries each of the parents in turn, and then the checkout itself, where the folder is ignored.
func MakeFolderNear(top, name string, parents ...string) (string, error) {
	for _, parent := range parents {
		if canRenameBetween(parent, top) {
			return makeIgnoredFolder(filepath.Join(parent, name))
		}
	}
	return makeIgnoredFolder(filepath.Join(top, "."+name))
}

// canRenameBetween reports whether a file can be renamed from one folder to the other. Two mounts of one file system
// have the same device, so it also tries to rename a file that does not exist: Linux compares the mounts before it
// looks for the file.
func canRenameBetween(a, b string) bool {
	var statA, statB syscall.Stat_t
	if syscall.Stat(a, &statA) != nil || syscall.Stat(b, &statB) != nil || statA.Dev != statB.Dev {
		return false
	}
	const absent = ".andon-no-such-file"
	return !errors.Is(syscall.Rename(filepath.Join(a, absent), filepath.Join(b, absent)), syscall.EXDEV)
}

func makeIgnoredFolder(dir string) (string, error) {
	if err := DeleteTree(dir); err != nil {
		return "", err
	}
	if err := WriteBelow(dir, ".gitignore", []byte("*\n")); err != nil {
		return "", errors.Join(err, os.RemoveAll(dir))
	}
	return dir, nil
}

// RemoveEmptyParents removes the folders above a path in top, up to the first that is not empty.
func RemoveEmptyParents(top, name string) {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if err := syscall.Rmdir(filepath.Join(top, dir)); err != nil {
			return
		}
	}
}

// CopyFile copies a regular file and its mode. The copy gets its name only when it is complete.
func CopyFile(from, to string) error {
	src, err := os.OpenFile(from, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer src.Close()
	info, err := src.Stat()
	if err != nil {
		return err
	}
	dst, err := os.CreateTemp(filepath.Dir(to), "tmp_")
	if err != nil {
		return err
	}
	defer os.Remove(dst.Name())
	_, err = io.Copy(dst, src)
	if err := errors.Join(err, dst.Chmod(info.Mode().Perm()), dst.Close()); err != nil {
		return err
	}
	return os.Rename(dst.Name(), to)
}

// LinkOrCopy makes a hard link to a file, which needs no space, or a copy where that is not possible. A symbolic
// link is recreated.
func LinkOrCopy(from, to string) error {
	if target, err := os.Readlink(from); err == nil {
		return os.Symlink(target, to)
	}
	if err := os.Link(from, to); err == nil {
		return nil
	}
	return CopyFile(from, to)
}

// SaveGob atomically writes a small record. It uses gob and not JSON, because a path need not be valid UTF-8.
func SaveGob[T any](file string, value T) error {
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(value); err != nil {
		return err
	}
	return WriteAtomic(file, encoded.Bytes())
}

// LoadGob reads what SaveGob wrote. It returns the zero value if there is no such file.
func LoadGob[T any](file string) (value T, _ error) {
	encoded, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return value, nil
	}
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(encoded)).Decode(&value)
	}
	if err != nil {
		return value, fmt.Errorf("read %s: %w", file, err)
	}
	return value, nil
}

// WriteAtomic replaces a file, all or nothing, and makes its folder if necessary.
func WriteAtomic(file string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(file, content, 0o600, renameio.WithTempDir(filepath.Dir(file)))
}

// CopyAlongPaths creates the destination folder. It then copies there each regular file called name that is in a
// folder above one of the paths. Use it for files such as .gitignore, which apply to everything below them.
func CopyAlongPaths(from, to, name string, paths []string) error {
	if err := os.MkdirAll(to, 0o700); err != nil {
		return err
	}
	seen := map[string]bool{}
	for _, below := range paths {
		for dir := path.Dir(path.Clean(below)); !seen[dir]; dir = path.Dir(dir) {
			seen[dir] = true
			if text := ReadRegular(filepath.Join(from, dir, name)); text != "" {
				if err := WriteBelow(to, path.Join(dir, name), []byte(text+"\n")); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// WriteBelow writes the file at a relative path below dir, and makes the folders above it.
func WriteBelow(dir, name string, content []byte) error {
	file := filepath.Join(dir, name)
	return errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, content, 0o600))
}

// CopyIndex copies a git index and keeps its modification time, from which git knows which entries it can trust. If
// the source does not exist, the copy is deleted, since git reads a missing index as an empty one.
func CopyIndex(from, to string) error {
	src, err := os.Open(from)
	if errors.Is(err, fs.ErrNotExist) {
		return os.RemoveAll(to)
	}
	if err != nil {
		return err
	}
	defer src.Close()
	info, err := src.Stat()
	if err != nil {
		return err
	}
	dst, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(dst, src)
	return errors.Join(err, dst.Close(), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

// DeleteTree is like os.RemoveAll, but also deletes read-only folders, such as those of Go's module cache.
func DeleteTree(dir string) error {
	if err := os.RemoveAll(dir); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		MakeWritable(path)
		return nil
	})
	return os.RemoveAll(dir)
}

// MakeWritable gives the owner full access to a folder. It ignores a failure, because the caller's next step then
// fails too.
func MakeWritable(path string) {
	if info, err := os.Lstat(path); err == nil && info.IsDir() {
		_ = os.Chmod(path, info.Mode()|0o700)
	}
}

// WaitForUnlock waits a short time for one of git's lock files to disappear.
func WaitForUnlock(lock string) {
	const (
		timeout      = 2 * time.Second
		pollInterval = 20 * time.Millisecond
	)
	deadline := time.Now().Add(timeout)
	for Exists(lock) && time.Now().Before(deadline) {
		time.Sleep(pollInterval)
	}
}
