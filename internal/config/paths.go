package config

import (
	"os"
	"os/user"
	"path/filepath"
	"strings"
)

// DefaultFile is where the config is unless the user names another file.
func DefaultFile() string {
	return filepath.Join(xdgDir("XDG_CONFIG_HOME", ".config"), "andon", "config.toml")
}

// DefaultDataDir is where the log and the worktrees are unless the user names another folder.
func DefaultDataDir() string {
	return filepath.Join(xdgDir("XDG_DATA_HOME", ".local/share"), "andon")
}

// xdgDir applies on macOS too: "Application Support" has a space, and many
// build tools fail in a worktree whose path does.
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

func expandHome(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return filepath.Join(home(), path[1:])
	}
	return path
}

// sameFolder sees through symlinks, and through letter case where the disk does.
func sameFolder(a, b string) bool {
	if filepath.Clean(a) == filepath.Clean(b) {
		return true
	}
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
