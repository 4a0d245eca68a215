package harness

import (
	"path/filepath"
	"strings"

	"github.com/shirou/gopsutil/v4/process"
)

// StoreHandles counts a core's connections to SQLite, and their file descriptors. The core opens more
// connections when reads overlap, up to a limit, so a test for leaks must not count them.
func (p *Process) StoreHandles() (connections, descriptors int) {
	files, _ := (&process.Process{Pid: int32(p.PID())}).OpenFiles() // This works only on Linux.
	for _, file := range files {
		name := filepath.Base(file.Path)
		if strings.HasPrefix(name, "andon.db") {
			descriptors++
		}
		if name == "andon.db-wal" {
			connections++
		}
	}
	return connections, descriptors
}
