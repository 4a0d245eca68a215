package agent

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/andon/andon/internal/agent/agentconfig"
	"github.com/andon/andon/internal/agent/background"
)

// Disk is the file system as the agent sees it. The agent may be in a sandbox,
// so a path that comes from the agent must only be used through its Disk.
type Disk interface {
	// ReadFile returns up to limit bytes of a regular file from an offset, and the file's size.
	ReadFile(path string, offset, limit int64) (data []byte, size int64, err error)
	// WriteFile writes a file that only its owner can read, and creates its folders.
	WriteFile(path string, data []byte) error
	// Resolve follows symlinks, and returns the file that a write to an absolute path would change.
	Resolve(path string) (string, error)
}

// Files is the agent's Disk, with helpers that know the agent's folders. It needs no lock.
type Files struct {
	Disk
	config *agentconfig.Config
}

// ReadWhole reads a file. It fails if the file has more than limit bytes.
func (f *Files) ReadWhole(path string, limit int64) (string, error) {
	data, size, err := f.ReadFile(path, 0, limit)
	if size > limit {
		return "", errors.New("the file is too large")
	}
	return string(data), err
}

// WriteToHome writes a file in Config.Home for the agent to load, and returns its path.
func (f *Files) WriteToHome(name string, data []byte) (string, error) {
	path := filepath.Join(f.config.Home, name)
	return path, f.WriteFile(path, data)
}

// RelativePath returns a file's path relative to the worktree's root, as git shows it. Any other path is returned unchanged.
func (f *Files) RelativePath(path string) string {
	if relative, err := filepath.Rel(f.config.WorktreeRoot(), path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}

// resolve returns the file that a write to path would change. The path may be relative, or start with ~.
// If its symlinks can't be followed, resolve returns the absolute path and false.
func (f *Files) resolve(path string) (resolved string, ok bool) {
	home := f.config.UserHome
	if home == "" {
		home, _ = os.UserHomeDir() // Without a home folder, ~ is an ordinary name.
	}
	if home != "" && strings.HasPrefix(path+"/", "~/") {
		path = home + path[1:]
	}
	if !filepath.IsAbs(path) {
		path = f.config.Dir + "/" + path // filepath.Join would remove ".." before the symlinks are followed.
	}
	resolved, err := f.Resolve(path)
	if err != nil {
		return path, false
	}
	return resolved, true
}

// TrackCommand starts to track a command line that the agent has left running in the background. It needs no lock.
func (c *Controller) TrackCommand(line string) *background.Command {
	processes, _ := c.Files.Disk.(background.Processes) // If this is nil, only the command's text is used.
	return background.NewCommand(line, processes)
}
