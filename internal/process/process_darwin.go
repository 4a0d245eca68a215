package process

import (
	"os"

	"golang.org/x/sys/unix"
)

// AdoptOrphans does nothing: macOS can't. Its daemons are found by their mark.
func AdoptOrphans() error { return nil }

// list gives this user's living processes.
func list() []entry {
	const zombie = 5
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
	var entries []entry
	for _, p := range processes {
		if p.Proc.P_stat != zombie {
			entries = append(entries, entry{int(p.Proc.P_pid), int(p.Eproc.Ppid)})
		}
	}
	return entries
}

func environmentOf(pid int) []byte {
	argumentsAndEnvironment, _ := unix.SysctlRaw("kern.procargs2", pid) // It may have gone by now.
	return argumentsAndEnvironment
}
