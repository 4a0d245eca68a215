// Package fsutil has the file operations that the git packages share. It runs no git command.
//
// read.go has the queries, stat.go detects changes from file times, and write.go has the writes that must survive a
// kill or a full disk.
package fsutil

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Exists reports whether anything is at a path. It does not follow a symbolic link.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// SameFile reports whether two paths lead to the same file or folder.
func SameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// ReadLine returns the content of a small file without its final newline, or "" if the file can't be read.
func ReadLine(path string) string {
	text, _ := os.ReadFile(path)
	return strings.TrimSuffix(string(text), "\n")
}

// ReadRegular is like ReadLine, but returns "" unless the path is a regular file. Use it in a checkout, where a
// symbolic link could lead anywhere.
func ReadRegular(path string) string {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	return ReadLine(path)
}

// Resolve returns the absolute form of a path that git has written in a file in dir. Such a path is relative to the
// real path of dir.
func Resolve(dir, link string) string {
	if filepath.IsAbs(link) {
		return link
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	return filepath.Join(dir, link)
}

// TreeSize estimates the disk space that a folder takes.
func TreeSize(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			const blockSize = 4096 // Even a small file takes a whole block.
			size += max(info.Size(), blockSize)
		}
		return err
	})
	return size
}

// Occupants returns the files on disk that adding some paths would overwrite. Git does not protect those that are
// ignored. change has the status letter of each changed path: A, D, M or T.
func Occupants(top string, change map[string]string) (names []string) {
	deleted := map[string]string{} // by name in lower case, because the file system may ignore case
	for name, status := range change {
		if status == "D" {
			deleted[strings.ToLower(name)] = name
		}
	}
	add := func(name string) {
		sameName := deleted[strings.ToLower(name)]
		if change[name] != "D" && (sameName == "" || !SameFile(filepath.Join(top, sameName), filepath.Join(top, name))) {
			names = append(names, name)
		}
	}
	for name, status := range change {
		if status != "A" && status != "T" {
			continue
		}
		if file := FirstNonFolder(top, name); file == "" {
			// os.DirFS would reject names that are not UTF-8, which git allows.
			root := filepath.Join(top, name)
			_ = filepath.WalkDir(root, func(below string, entry fs.DirEntry, err error) error {
				if err == nil && !entry.IsDir() || err != nil && !errors.Is(err, fs.ErrNotExist) {
					add(name + strings.TrimPrefix(below, root))
				}
				return nil
			})
		} else if status == "A" {
			add(file)
		}
	}
	return names
}

// FirstNonFolder checks each folder on the way from top to name, and then name itself. It returns the first of those
// paths that exists and is not a folder, or "" if there is none.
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
