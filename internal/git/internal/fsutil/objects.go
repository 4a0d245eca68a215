package fsutil

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// TransferObjects moves or copies into one object store the files of another that it lacks.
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
		_ = os.Chmod(to, info.Mode()) // git chose it by core.sharedRepository. Not every file system has modes.
	} else if !errors.Is(err, fs.ErrExist) {
		return err
	}
	for _, file := range slices.Backward(files) { // In this order a pack comes before its index.
		if target := filepath.Join(to, file.Name()); !Exists(target) {
			if err := transfer(filepath.Join(from, file.Name()), target); err != nil {
				return err
			}
		}
	}
	return nil
}
