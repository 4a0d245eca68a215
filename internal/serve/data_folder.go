package serve

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/andon/andon/internal/worker"
)

// CheckDataFolder returns the error with which a core would refuse a data folder
// that was moved, or that is behind a broken link. It changes nothing.
func CheckDataFolder(dir string) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	if target, err := filepath.EvalSymlinks(dir); err == nil {
		return worker.CheckLocation(target)
	}
	return checkBrokenLink(dir)
}

// checkBrokenLink refuses a data folder that is, or is below, a symbolic link to nothing.
func checkBrokenLink(dir string) error {
	for path := dir; path != filepath.Dir(path); path = filepath.Dir(path) {
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if target, err := os.Readlink(path); err == nil {
			return fmt.Errorf("can't use the data folder: %s is a broken symbolic link to %s\n"+
				"mount that disk or move the folder back there, or point the link at where the folder is now", path, target)
		}
	}
	return nil
}
