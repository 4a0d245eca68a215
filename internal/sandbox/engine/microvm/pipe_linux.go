package microvm

import (
	"os"

	"golang.org/x/sys/unix"
)

// widenPipe tries to give a pipe the largest buffer that an unprivileged user may ask for.
func widenPipe(pipe *os.File) {
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, 1<<20) })
	}
}
