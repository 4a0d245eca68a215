package harness

import (
	"path/filepath"
	"strings"

	"github.com/shirou/gopsutil/v4/process"
)

// StoreHoldings counts a core's connections to SQLite, and the descriptors that they have. It opens
// them as reads come to overlap, up to a limit, so a count of leaks must leave them out.
func (p *Process) StoreHoldings() (connections, descriptors int) {
	files, _ := (&process.Process{Pid: int32(p.PID())}).OpenFiles() // Only Linux tells.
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
