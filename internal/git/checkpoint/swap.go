package checkpoint

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/git/internal/snapshot"
)

// swap changes files in a checkout, all or none. The new files are first written in a folder on
// the same file system. Each step is then a rename, which undo can reverse even on a full disk.
type swap struct {
	top, dir string
	undos    []func() error
	removed  []string
}

// newSwap makes the swap's folder. It first deletes any folder that a killed process left there.
func newSwap(v *snapshot.View) (*swap, error) {
	dir, err := fsutil.MakeFolderNear(v.Top, "andon-swap-"+v.ID(), v.Dir, v.GitDir)
	return &swap{top: v.Top, dir: dir}, err
}

// newFilesDir returns the folder in which the new files must be written, with the same layout as the checkout.
func (s *swap) newFilesDir() string { return filepath.Join(s.dir, "new") }

// remove moves whatever is at a path out of the checkout.
func (s *swap) remove(name string) error {
	file := filepath.Join(s.top, name)
	if !fsutil.Exists(file) {
		return nil
	}
	s.removed = append(s.removed, name)
	return s.rename(file, filepath.Join(s.dir, strconv.Itoa(len(s.removed))))
}

// put moves a file from newFilesDir into the checkout, replacing whatever is at its path.
func (s *swap) put(name string) error {
	if err := s.makeFolder(path.Dir(name)); err != nil {
		return err
	}
	if err := s.remove(name); err != nil {
		return err
	}
	file := filepath.Join(s.top, name)
	if err := os.Rename(filepath.Join(s.newFilesDir(), name), file); err != nil {
		return err
	}
	s.undos = append(s.undos, func() error { return os.Remove(file) })
	return nil
}

func (s *swap) rename(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	s.undos = append(s.undos, func() error { return os.Rename(to, from) })
	return nil
}

func (s *swap) makeFolder(name string) error {
	dir := filepath.Join(s.top, name)
	if fsutil.Exists(dir) {
		return nil
	}
	if err := s.makeFolder(path.Dir(name)); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o777); err != nil {
		return err
	}
	s.undos = append(s.undos, func() error {
		_ = os.Remove(dir) // The folder stays if another program has put a file in it.
		return nil
	})
	return nil
}

// undo reverses every step after a failure, and returns the error to report.
func (s *swap) undo(cause error) error {
	var failed error
	for _, undo := range slices.Backward(s.undos) {
		failed = errors.Join(failed, undo())
	}
	if failed != nil {
		return gitcmd.PartlyWritten(errors.Join(cause, failed))
	}
	return cause
}

// finish removes the folders that the swap has left empty.
func (s *swap) finish() {
	for _, name := range s.removed {
		fsutil.RemoveEmptyParents(s.top, name)
	}
}

// close deletes the old files, and the new ones that were not used.
func (s *swap) close() { _ = fsutil.DeleteTree(s.dir) }
