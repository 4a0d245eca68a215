package serve

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/datadir"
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
			return api.Failure(codeUnusableFolder, "can't use the data folder: %s is a broken symbolic link to %s", path, target).
				WithHint("mount that disk or move the folder back there, or point the link at where the folder is now")
		}
	}
	return nil
}

func unusableFolder(cause error) error {
	return api.Failure(codeUnusableFolder, "can't use the data folder: %w", cause).WithHint("choose another with --data")
}

// claimFolder prepares the data folder and locks it for this process.
func (o *Options) claimFolder(ctx context.Context) (_ *datadir.Folder, err error) {
	if err := o.prepareDataDir(); err != nil {
		return nil, err
	}
	return datadir.Claim(ctx, o.DataDir, o.OperatorToken)
}

// prepareDataDir creates the data folder, and replaces DataDir with its canonical path. The path must always be the
// same, because sessions' processes are found by it.
func (o *Options) prepareDataDir() (err error) {
	if err := checkBrokenLink(o.DataDir); err != nil {
		return err
	}
	o.DataDir, err = filepath.Abs(o.DataDir)
	if err == nil {
		err = os.MkdirAll(o.DataDir, 0o700)
	}
	if err == nil {
		o.DataDir, err = filepath.EvalSymlinks(o.DataDir)
	}
	if err == nil && len(filepath.SplitList(o.DataDir)) > 1 {
		err = fmt.Errorf("%s has a colon, so its bin folder can't go on a session's PATH", o.DataDir)
	}
	if err != nil {
		return unusableFolder(err)
	}
	o.DataDir, err = worker.Locate(o.DataDir)
	return err
}
