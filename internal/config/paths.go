package config

import (
	"os"
	"os/user"
	"path/filepath"
	"strings"
)

// DefaultFile returns the path of the config file that is used unless the user names another.
func DefaultFile() string {
	return filepath.Join(xdgDir("XDG_CONFIG_HOME", ".config"), "andon", "config.toml")
}

// DefaultDataDir returns the folder for the event log and the worktrees, unless the user names another.
func DefaultDataDir() string {
	return filepath.Join(xdgDir("XDG_DATA_HOME", ".local/share"), "andon")
}

// xdgDir returns an XDG base directory. It is used on macOS too, because "Application Support" has a space, and
// many build tools fail in a worktree whose path has one.
func xdgDir(variable, underHome string) string {
	if dir := os.Getenv(variable); filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(home(), underHome)
}

func home() string {
	if dir, err := os.UserHomeDir(); err == nil {
		return dir
	}
	// Service managers often leave HOME unset.
	if me, err := user.Current(); err == nil {
		return me.HomeDir
	}
	return "/"
}

// ExpandHome replaces a leading ~ with the user's home folder.
func ExpandHome(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return filepath.Join(home(), path[1:])
	}
	return path
}

// sameFolder reports whether two paths name one folder, even through symlinks or on a disk that ignores case.
func sameFolder(a, b string) bool {
	if filepath.Clean(a) == filepath.Clean(b) {
		return true
	}
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
