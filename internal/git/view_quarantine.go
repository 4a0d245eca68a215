package git

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// inQuarantine makes the objects that write stores reach the repository only if it succeeds. A git that
// dies on a full disk or a shrinking file would otherwise leave its temporary files there.
func (v *view) inQuarantine(write func() error) error {
	if v.privateObjects {
		return write()
	}
	objects := filepath.Join(commonDirOf(v.gitDir), "objects")
	// After a kill, the view's next use deletes it. So does git gc, because of its prefix.
	dir := filepath.Join(objects, "tmp_andon_"+v.id())
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := writeBelow(dir, "info/alternates", []byte("..\n")); err != nil {
		return err
	}
	outside := v.git
	v.git = outside.withEnv("GIT_OBJECT_DIRECTORY=" + dir)
	err := write()
	v.git = outside
	if err != nil {
		return err
	}
	return transferObjects(dir, objects, os.Rename)
}

// transferObjects moves or copies into one object store the files of another that it lacks.
func transferObjects(from, to string, transfer func(from, to string) error) error {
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
		if target := filepath.Join(to, file.Name()); !exists(target) {
			if err := transfer(filepath.Join(from, file.Name()), target); err != nil {
				return err
			}
		}
	}
	return nil
}
