package git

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
	"slices"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"

	"github.com/andon/andon/api"
)

const codeDiskFull = "disk_full"

// diskFullMessages are how git reports a full disk. It gives no cause when a checkout's write fails.
var diskFullMessages = []string{
	"No space left on device", "Disk quota exceeded", "Disc quota exceeded", "Out of diskspace",
	"unable to write file", "unable to write new index file", "couldn't write '",
}

func isDiskFull(err error) bool {
	if f, ok := errors.AsType[*failure](err); ok {
		return slices.ContainsFunc(diskFullMessages, func(message string) bool { return strings.Contains(f.stderr, message) })
	}
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// explainWrite is explain for a step that changes nothing if the disk is full.
func explainWrite(err error, doing string) error {
	if isDiskFull(err) {
		return api.Conflict(codeDiskFull, "there is not enough disk space to %s, so nothing was changed", doing).
			WithHint("free some disk space, then try again")
	}
	return explain(err, doing)
}

// makeFolderNear makes an empty folder from which files can be renamed into the checkout at top.
// It tries each of the parents in turn, and then the checkout itself, where the folder is ignored.
func makeFolderNear(top, name string, parents ...string) (string, error) {
	for _, parent := range parents {
		if canRenameBetween(parent, top) {
			return makeIgnoredFolder(filepath.Join(parent, name))
		}
	}
	return makeIgnoredFolder(filepath.Join(top, "."+name))
}

// canRenameBetween also tells apart two mounts of one file system. The name that
// it renames does not exist, and Linux checks the mounts before it looks for that.
func canRenameBetween(a, b string) bool {
	var statA, statB syscall.Stat_t
	if syscall.Stat(a, &statA) != nil || syscall.Stat(b, &statB) != nil || statA.Dev != statB.Dev {
		return false
	}
	const absent = ".andon-no-such-file"
	return !errors.Is(syscall.Rename(filepath.Join(a, absent), filepath.Join(b, absent)), syscall.EXDEV)
}

func makeIgnoredFolder(dir string) (string, error) {
	if err := deleteTree(dir); err != nil {
		return "", err
	}
	if err := writeBelow(dir, ".gitignore", []byte("*\n")); err != nil {
		return "", errors.Join(err, os.RemoveAll(dir))
	}
	return dir, nil
}

// removeEmptyParents removes the folders above a path in top, up to the first that is not empty.
func removeEmptyParents(top, name string) {
	for dir := path.Dir(name); dir != "." && syscall.Rmdir(filepath.Join(top, dir)) == nil; {
		dir = path.Dir(dir)
	}
}

// copyFile copies a regular file with its mode. The copy has its name only once it is complete.
func copyFile(from, to string) error {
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

// linkOrCopy gives a file or a symbolic link a second name, which needs no space where hard links work.
func linkOrCopy(from, to string) error {
	if target, err := os.Readlink(from); err == nil {
		return os.Symlink(target, to)
	}
	if os.Link(from, to) == nil {
		return nil
	}
	return copyFile(from, to)
}

// saveState writes a small record whole or not at all. It is not JSON, because a path need not be UTF-8.
func saveState[T any](file string, value T) error {
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(value); err != nil {
		return err
	}
	return writeWhole(file, encoded.Bytes())
}

// loadState returns the zero value if there is no such file.
func loadState[T any](file string) (value T, _ error) {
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

func writeWhole(file string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(file, content, 0o600, renameio.WithTempDir(filepath.Dir(file)))
}
