// Package copylist finds the files that a repo's `copy` setting names. Those are files that git ignores,
// but that are copied into each new worktree or sandbox. The worker uses it, and so does the code that copies files to
// a sandbox.
//
// Start reading at Match.
package copylist

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// Match returns the files and folders that an entry of the setting names. If a file has exactly that name, only that
// file is returned. Otherwise the entry is a glob, in which ** stands for any number of folders. A malformed glob
// matches nothing.
func Match(files fs.FS, entry string) []string {
	entry = path.Clean(entry)
	if _, err := fs.Lstat(files, entry); err == nil {
		return []string{entry}
	}
	matches := glob(files, ".", strings.Split(entry, "/"))
	slices.Sort(matches)
	return slices.Compact(matches)
}

func glob(files fs.FS, dir string, parts []string) (matches []string) {
	if len(parts) == 0 {
		return []string{dir}
	}
	part, rest := parts[0], parts[1:]
	if part == "**" && len(rest) == 0 {
		part = "*" // A matching folder is copied with everything in it.
	}
	if part == "**" {
		matches = glob(files, dir, rest)
	}
	children, _ := fs.ReadDir(files, dir) // A file, or a folder that can't be read, has no matches.
	for _, child := range children {
		name := path.Join(dir, child.Name())
		if part == "**" {
			if child.IsDir() && !IsForeign(files, name) {
				matches = append(matches, glob(files, name, parts)...)
			}
		} else if matched, _ := path.Match(part, child.Name()); matched {
			matches = append(matches, glob(files, name, rest)...)
		}
	}
	return matches
}

// IsForeign reports whether a folder holds something other than the project's own files:
// git's data, installed packages, or another checkout. A ** does not look inside such a folder.
func IsForeign(files fs.FS, dir string) bool {
	switch path.Base(dir) {
	case ".git", ".bare", "node_modules":
		return true
	}
	return has(files, dir, ".git") || IsVirtualenv(files, dir)
}

// IsVirtualenv reports whether a folder is a Python environment, whatever its name. It checks for three files,
// because environments from Conda, and from virtualenv before version 20, have no pyvenv.cfg.
func IsVirtualenv(files fs.FS, dir string) bool {
	return has(files, dir, "pyvenv.cfg") || has(files, dir, "conda-meta") || has(files, dir, "bin/activate_this.py")
}

// VirtualenvOf returns the virtualenv that contains a path, which may be the path itself. It returns "" if there is none.
func VirtualenvOf(files fs.FS, name string) string {
	for ; name != "."; name = path.Dir(name) {
		if IsVirtualenv(files, name) {
			return name
		}
	}
	return ""
}

func has(files fs.FS, dir, name string) bool {
	_, err := fs.Lstat(files, path.Join(dir, name))
	return err == nil
}
