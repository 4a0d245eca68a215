package process

import (
	"encoding/binary"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// AdoptOrphans does nothing, because macOS has no such feature. Family finds orphans in other ways there.
func AdoptOrphans() error { return nil }

// allPids returns only the current user's processes.
func allPids() (all []int) {
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
	for _, p := range processes {
		all = append(all, int(p.Proc.P_pid))
	}
	return all
}

func parentOf(pid int) (_ int, alive bool) {
	const zombie = 5
	p, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || p.Proc.P_stat == zombie {
		return 0, false
	}
	return int(p.Eproc.Ppid), true
}

func environmentOf(pid int) []byte {
	argumentsAndEnvironment, _ := unix.SysctlRaw("kern.procargs2", pid) // The process may have exited.
	return argumentsAndEnvironment
}

func ignoresHangup(pid int) bool {
	p, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	return err == nil && p.Proc.P_sigignore&hangupBit != 0
}

// argumentsOf parses kern.procargs2, which has a count, the program's path, padding, and then that many arguments.
func argumentsOf(pid int) []string {
	const countSize = 4
	data := environmentOf(pid)
	if len(data) < countSize {
		return nil
	}
	_, rest, _ := strings.Cut(string(data[countSize:]), "\x00")
	all := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	return all[:min(len(all), int(binary.NativeEndian.Uint32(data)))]
}
