package worker

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/andon/andon/api"
)

// inFolder confines use to a session's folder: neither .. nor a link leads out of a root.
func (w *Worker) inFolder(ctx context.Context, sessionID, name string, use func(*os.Root) error) error {
	if !fs.ValidPath(name) || name == "." || strings.ContainsRune(name, 0) {
		return api.Invalid(api.CodeBadPath, "%.200q is not a path inside the worktree", name)
	}
	s, err := w.sessions.Open(sessionID)
	if err != nil {
		return err
	}
	w.machine.TrySync(ctx, s, name)
	s.Files.RLock()
	defer s.Files.RUnlock()
	rec, _ := s.Current()
	if info, err := os.Lstat(rec.Dir); err != nil || !info.IsDir() && rec.Checkout != nil && rec.Checkout.Owned {
		return api.Conflict(api.CodeWorktreeMissing, "the session's folder %s is gone", rec.Dir)
	}
	if rec.Checkout != nil {
		release, err := rec.Checkout.PauseSync(ctx)
		if err != nil {
			return err
		}
		defer release()
	}
	if leadsToGit(rec.Dir, name) {
		return api.Forbidden("git's own files are out of reach")
	}
	root, err := os.OpenRoot(rec.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return explainFileError(name, use(root))
}

// leadsToGit follows links as far as the path exists, since a repository can hold one to its own .git.
func leadsToGit(dir, name string) bool {
	top, _ := filepath.EvalSymlinks(dir) // Opening the root reports its failure.
	for part := name; part != "."; part = path.Dir(part) {
		if target, err := filepath.EvalSymlinks(filepath.Join(dir, part)); err == nil {
			name += "/" + strings.TrimPrefix(target, top)
			break
		}
	}
	return strings.Contains(strings.ToLower("/"+name+"/"), "/.git/")
}

func explainFileError(name string, err error) error {
	pathError, ok := errors.AsType[*fs.PathError](err)
	switch {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return api.Conflict(api.CodeDiskFull, "there is not enough disk space to write %.200q, so nothing was changed", name).
			WithHint("free some disk space, then try again")
	case !ok:
		return err
	case errors.Is(err, fs.ErrNotExist):
		return api.NotFound(api.CodeUnknownFile, "there is no file %.200q in the worktree", name)
	}
	return api.Invalid(api.CodeBadPath, "can't reach %.200q: %v", name, pathError.Err)
}

func notAFile(name string) error {
	return api.Invalid(api.CodeBadPath, "%.200q is not a plain file", name)
}

// ReadFile opens a file in a session's worktree.
func (w *Worker) ReadFile(ctx context.Context, sessionID, name string) (content io.ReadCloser, err error) {
	err = w.inFolder(ctx, sessionID, name, func(root *os.Root) error {
		// Opening a FIFO would otherwise wait for a writer.
		file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			return err
		}
		if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
			return errors.Join(notAFile(name), file.Close())
		}
		content = file
		return nil
	})
	return content, err
}

// WriteFile replaces a file in a session's worktree, whole or not at all, and keeps its mode.
func (w *Worker) WriteFile(ctx context.Context, sessionID, name string, content []byte) error {
	s, err := w.sessions.Open(sessionID)
	if err != nil {
		return err
	}
	w.saveBefore(ctx, s, api.BeforeWrite)
	err = w.inFolder(ctx, sessionID, name, func(root *os.Root) error {
		old, err := root.Lstat(name)
		if err == nil && !old.Mode().IsRegular() {
			return notAFile(name)
		}
		defer removeIfEmpty(root, missingFolders(root, path.Dir(name)))
		if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
			return err
		}
		folder, err := root.OpenRoot(path.Dir(name))
		if err != nil {
			return err
		}
		defer folder.Close()
		// In the worktree, a draft that a kill left behind would pass for work.
		aside, err := os.OpenRoot(s.Dir)
		if err != nil {
			return err
		}
		defer aside.Close()
		if err := replaceFile(aside, folder, path.Base(name), content, old); !errors.Is(err, syscall.EXDEV) {
			return err
		}
		return replaceFile(folder, folder, path.Base(name), content, old)
	})
	if err != nil {
		return err
	}
	return w.machine.Sync(ctx, s, name)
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

// removeIfEmpty takes away the folders that were made for a write, if it failed.
func removeIfEmpty(root *os.Root, folders []string) {
	for _, dir := range folders {
		_ = root.Remove(dir)
	}
}

// replaceFile writes a draft in one folder, and renames it into another. old is nil for a new file.
func replaceFile(drafts, folder *os.Root, name string, content []byte, old fs.FileInfo) error {
	draft := ".andon-" + rand.Text()
	file, err := drafts.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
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
		err = renameAcross(drafts, draft, folder, name)
	}
	if err != nil {
		return errors.Join(err, drafts.Remove(draft))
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
