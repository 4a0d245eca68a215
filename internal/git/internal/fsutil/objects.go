package fsutil

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// TransferObjects calls transfer, which moves or copies a file, for each file that the object store named from has and
// the store named to lacks.
func TransferObjects(from, to string, transfer func(from, to string) error) error {
	folders, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	for _, folder := range folders {
		if name := folder.Name(); len(name) == 2 || name == "pack" {
			if err := transferObjectFolder(filepath.Join(from, name), filepath.Join(to, name), transfer); err != nil {
				return err
			}
		}
	}
	return nil
}

func transferObjectFolder(from, to string, transfer func(from, to string) error) error {
	files, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	if err := os.Mkdir(to, 0o700); err == nil {
		// Git chose the mode from core.sharedRepository. Some file systems have no modes, so a failure is ignored.
		_ = os.Chmod(to, info.Mode())
	} else if !errors.Is(err, fs.ErrExist) {
		return err
	}
	for _, file := range slices.Backward(files) { // In reverse order, a pack arrives before its index.
		if target := filepath.Join(to, file.Name()); !Exists(target) {
			if err := transfer(filepath.Join(from, file.Name()), target); err != nil {
				return err
			}
		}
	}
	return nil
}
