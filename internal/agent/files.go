package agent

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// Disk is the files as the agent sees them. A path that an agent names means
// nothing anywhere else: it may be in a sandbox.
type Disk interface {
	// ReadFile gives up to limit bytes of a plain file from an offset, and the file's size.
	ReadFile(path string, offset, limit int64) (data []byte, size int64, err error)
	// WriteFile writes a private file, and makes its folders.
	WriteFile(path string, data []byte) error
	// Resolve gives the file that a write to an absolute path would reach.
	Resolve(path string) (string, error)
}

// ReadWhole reads a file of the agent's, unless it has more than limit bytes.
func (d *Controller) ReadWhole(path string, limit int64) (string, error) {
	data, size, err := d.Disk.ReadFile(path, 0, limit)
	if size > limit {
		return "", errors.New("the file is too large")
	}
	return string(data), err
}

// Provide puts a file in Home for the agent to load, and gives its path.
func (d *Controller) Provide(name string, data []byte) (string, error) {
	path := filepath.Join(d.Home, name)
	return path, d.Disk.WriteFile(path, data)
}

// resolve gives the file that a write to path would reach. One that can't be told counts as outside the worktree.
func (d *Controller) resolve(path string) (reached string, known bool) {
	home := d.UserHome
	if home == "" {
		home, _ = os.UserHomeDir() // Without one, ~ is a plain name.
	}
	if home != "" && strings.HasPrefix(path+"/", "~/") {
		path = home + path[1:]
	}
	if !filepath.IsAbs(path) {
		path = d.Dir + "/" + path
	}
	reached, err := d.Disk.Resolve(path)
	if err != nil {
		return path, false
	}
	return reached, true
}
