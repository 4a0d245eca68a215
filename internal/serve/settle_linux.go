package serve

import (
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"golang.org/x/sys/unix"
)

// settle lets go of what only the start needed: its garbage, and the pages of the binary.
// A start runs a little of every package, and Linux maps 64 KiB around each page that is
// touched. Unmapped, they stay in the page cache, and those that are used come back from there.
func settle() {
	debug.FreeOSMemory()
	mappings, _ := os.ReadFile("/proc/self/smaps") // Without it, more stays mapped.
	var from, to uintptr
	var rights string
	for line := range strings.Lines(string(mappings)) {
		switch fields := strings.Fields(line); {
		case !strings.HasSuffix(fields[0], ":"):
			_, _ = fmt.Sscanf(line, "%x-%x %s", &from, &to, &rights) // The kernel wrote it.
		// A mapping that was never written to has nothing that its file lacks.
		case fields[0] == "Anonymous:" && fields[1] == "0" && (rights == "r-xp" || rights == "r--p"):
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, from, to-from, unix.MADV_DONTNEED) // It is only advice.
		}
	}
}
