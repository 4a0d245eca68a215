package microvm

import (
	"os"

	"golang.org/x/sys/unix"
)

// widenPipe gives a pipe the most room that a user may ask for, if that is to be had.
func widenPipe(pipe *os.File) {
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, 1<<20) })
	}
}
