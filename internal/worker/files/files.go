// Package files is the worker's feature that reads and writes single files in a session's folder, for the API.
// No path can lead out of that folder or into git's own files. Start reading at Feature.inFolder.
package files

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/feature"
	"github.com/andon/andon/internal/worker/session"
	"github.com/andon/andon/internal/workerrpc"
)

// Checkpoints saves a session's files.
type Checkpoints interface {
	TrySave(ctx context.Context, s *session.Session, reason api.CheckpointReason)
}

// Feature reads and writes files.
type Feature struct {
	feature.Deps
	checkpoints Checkpoints
}

// New returns the feature.
func New(deps feature.Deps, checkpoints Checkpoints) *Feature {
	return &Feature{Deps: deps, checkpoints: checkpoints}
}

// Handlers implements feature.Feature.
func (f *Feature) Handlers() feature.Handlers {
	return feature.Handlers{Live: workerrpc.Live{ReadFile: f.read, WriteFile: f.write}}
}

// inFolder checks a file's name, and calls use with the session's folder as an os.Root. No path can leave an os.Root,
// whether through .. or through a link. Until use returns, the worktree is neither removed nor synced with a sandbox.
func (f *Feature) inFolder(ctx context.Context, sessionID, name string, use func(*os.Root) error) error {
	if !fs.ValidPath(name) || name == "." || strings.ContainsRune(name, 0) {
		return api.Invalid(api.CodeBadPath, "%.200q is not a path inside the worktree", name)
	}
	s, err := f.Sessions.Open(sessionID)
	if err != nil {
		return err
	}
	f.Machine.TrySync(ctx, s, name)
	s.WorktreeLock.RLock()
	defer s.WorktreeLock.RUnlock()
	rec := s.Record()
	if info, err := os.Lstat(rec.Dir); err != nil || !info.IsDir() && rec.OwnsWorktree() {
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

// leadsToGit reports whether a path is inside a .git folder. It follows links as far as
// the path exists, since a repository can contain a link to its own .git.
func leadsToGit(dir, name string) bool {
	top, _ := filepath.EvalSymlinks(dir) // If this fails, so does opening the root.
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

func errNotAFile(name string) error {
	return api.Invalid(api.CodeBadPath, "%.200q is not a plain file", name)
}

// read opens a file in a session's worktree.
func (f *Feature) read(ctx context.Context, sessionID, name string) (content io.ReadCloser, err error) {
	err = f.inFolder(ctx, sessionID, name, func(root *os.Root) error {
		// Opening a FIFO would otherwise wait for a writer.
		file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			return err
		}
		if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
			return errors.Join(errNotAFile(name), file.Close())
		}
		content = file
		return nil
	})
	return content, err
}
