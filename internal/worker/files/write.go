package files

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/andon/andon/api"
)

// write replaces a file in a session's worktree atomically, and keeps its mode.
func (f *Feature) write(ctx context.Context, sessionID, name string, content []byte) error {
	s, err := f.Sessions.Open(sessionID)
	if err != nil {
		return err
	}
	f.checkpoints.TrySave(ctx, s, api.BeforeWrite)
	err = f.inFolder(ctx, sessionID, name, func(root *os.Root) error {
		old, err := root.Lstat(name)
		if err == nil && !old.Mode().IsRegular() {
			return errNotAFile(name)
		}
		newFolders := missingFolders(root, path.Dir(name))
		defer removeIfEmpty(root, newFolders)
		if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
			return err
		}
		folder, err := root.OpenRoot(path.Dir(name))
		if err != nil {
			return err
		}
		defer folder.Close()
		// The temporary file goes in the session's own folder. If a kill left it in the worktree, it
		// would look like the session's work.
		sessionDir, err := os.OpenRoot(s.Dir)
		if err != nil {
			return err
		}
		defer sessionDir.Close()
		if err := replaceFile(sessionDir, folder, path.Base(name), content, old); !errors.Is(err, syscall.EXDEV) {
			return err
		}
		// The worktree is on another file system, so the temporary file has to be in it.
		return replaceFile(folder, folder, path.Base(name), content, old)
	})
	if err != nil {
		return err
	}
	return f.Machine.Sync(ctx, s, name)
}

// missingFolders returns dir and the folders above it that don't exist, innermost first.
func missingFolders(root *os.Root, dir string) (missing []string) {
	for ; dir != "."; dir = path.Dir(dir) {
		if _, err := root.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		missing = append(missing, dir)
	}
	return missing
}

// removeIfEmpty removes the folders that were made for a write. They are empty only if the write failed.
func removeIfEmpty(root *os.Root, folders []string) {
	for _, dir := range folders {
		_ = root.Remove(dir)
	}
}

// replaceFile writes a temporary file in tempDir, and renames it into folder. old is nil for a new file.
func replaceFile(tempDir, folder *os.Root, name string, content []byte, old fs.FileInfo) error {
	tempName := ".andon-" + rand.Text()
	file, err := tempDir.OpenFile(tempName, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if old != nil {
		err = file.Chmod(old.Mode().Perm())
	}
	if err == nil {
		_, err = file.Write(content)
	}
	err = errors.Join(err, file.Sync(), file.Close())
	if err == nil {
		err = renameAcross(tempDir, tempName, folder, name)
	}
	if err != nil {
		return errors.Join(err, tempDir.Remove(tempName))
	}
	return nil
}

func renameAcross(from *os.Root, oldName string, to *os.Root, name string) error {
	source, err := from.Open(".")
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := to.Open(".")
	if err != nil {
		return err
	}
	defer target.Close()
	if err := unix.Renameat(int(source.Fd()), oldName, int(target.Fd()), name); err != nil {
		return &fs.PathError{Op: "rename", Path: name, Err: err}
	}
	return nil
}
