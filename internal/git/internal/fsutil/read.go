package fsutil

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func SameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// ReadLine reads one of git's small files. It gives "" if there is none.
func ReadLine(path string) string {
	text, _ := os.ReadFile(path)
	return strings.TrimSuffix(string(text), "\n")
}

// ReadRegular is readLine for a file in a checkout, where a link could lead anywhere.
func ReadRegular(path string) string {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	return ReadLine(path)
}

// Resolve resolves a link as git writes them: relative to the real path of dir.
func Resolve(dir, link string) string {
	if filepath.IsAbs(link) {
		return link
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	return filepath.Join(dir, link)
}

func TreeSize(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			size += max(info.Size(), 4096) // a small file still takes a block
		}
		return err
	})
	return size
}

// Occupants lists what is on disk where files are to be added. git would not
// spare those that are ignored. change has each path's letter: A, D, M or T.
func Occupants(top string, change map[string]string) (names []string) {
	leaving := map[string]string{} // by folded name, since the file system may ignore case
	for name, letter := range change {
		if letter == "D" {
			leaving[strings.ToLower(name)] = name
		}
	}
	note := func(name string) {
		twin := leaving[strings.ToLower(name)]
		if change[name] != "D" && (twin == "" || !SameFile(filepath.Join(top, twin), filepath.Join(top, name))) {
			names = append(names, name)
		}
	}
	for name, letter := range change {
		if letter != "A" && letter != "T" {
			continue
		}
		if file := FirstNonFolder(top, name); file == "" {
			// Not os.DirFS: it rejects names that are not UTF-8, which git allows.
			root := filepath.Join(top, name)
			_ = filepath.WalkDir(root, func(below string, entry fs.DirEntry, err error) error {
				if err == nil && !entry.IsDir() || err != nil && !errors.Is(err, fs.ErrNotExist) {
					note(name + strings.TrimPrefix(below, root))
				}
				return nil
			})
		} else if letter == "A" {
			note(file)
		}
	}
	return names
}

// FirstNonFolder gives name, or the folder above it, if something other than a folder is there.
func FirstNonFolder(top, name string) string {
	if name == "." {
		return ""
	}
	if above := FirstNonFolder(top, path.Dir(name)); above != "" {
		return above
	}
	if info, err := os.Lstat(filepath.Join(top, name)); err == nil && !info.IsDir() {
		return name
	}
	return ""
}
