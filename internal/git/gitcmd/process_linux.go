package gitcmd

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// childAttributes starts git in a new Unix session, and has the kernel stop it when this process ends.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGTERM}
}

// namelessFile returns a file that is deleted when it is closed, and that needs no disk space.
func namelessFile() (*os.File, error) {
	fd, err := unix.MemfdCreate("andon-git", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), "andon-git"), nil
}
