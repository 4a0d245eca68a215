package fsutil

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// TransferObjects calls transfer, which moves or copies a file, for each file that is in the object store src
// but not in the object store dst.
func TransferObjects(src, dst string, transfer func(src, dst string) error) error {
	folders, err := os.ReadDir(src)
	if err != nil {
		return err
	}
	for _, folder := range folders {
		if name := folder.Name(); len(name) == 2 || name == "pack" {
			if err := transferObjectFolder(filepath.Join(src, name), filepath.Join(dst, name), transfer); err != nil {
				return err
			}
		}
	}
	return nil
}

func transferObjectFolder(src, dst string, transfer func(src, dst string) error) error {
	files, err := os.ReadDir(src)
	if err != nil {
		return err
	}
	info, err := os.Stat(src)
	if err != nil {
		return err
	}
	if err := os.Mkdir(dst, 0o700); err == nil {
		// Git chose the mode from core.sharedRepository. Some file systems have no modes, so a failure is ignored.
		_ = os.Chmod(dst, info.Mode())
	} else if !errors.Is(err, fs.ErrExist) {
		return err
	}
	for _, file := range slices.Backward(files) { // In reverse order, a pack arrives before its index.
		if target := filepath.Join(dst, file.Name()); !Exists(target) {
			if err := transfer(filepath.Join(src, file.Name()), target); err != nil {
				return err
			}
		}
	}
	return nil
}
