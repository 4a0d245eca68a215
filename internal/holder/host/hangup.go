package host

import (
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/andon/andon/internal/lib/process"
)

// hangUp has the same effect on programs as closing their terminal, but the terminal keeps its screen.
//
// Sending SIGHUP is not enough. When its shell exits, an editor becomes a background job, and the kernel stops
// it when it resets the terminal, before it has saved anything. So this process releases its controlling terminal,
// which ends job control and sends SIGHUP to the foreground job. Only Linux lets a session leader do that, and only
// Linux needs it: elsewhere the editor's process group is orphaned, and the kernel never stops such a group.
//
// If hangUp returns true, the caller must call reclaim once the programs have exited.
func (t Terminal) hangUp(pids []int) (released bool) {
	foreground, err := unix.IoctlGetInt(t.Device, unix.TIOCGPGRP)
	if t.Master == t.Device && isSessionLeader() && err == nil && foreground != syscall.Getpgrp() {
		released = unix.IoctlSetInt(t.Device, unix.TIOCNOTTY, 0) == nil
	}
	process.HangUp(slices.DeleteFunc(pids, func(pid int) bool {
		group, _ := syscall.Getpgid(pid)       // The process may have exited.
		return released && group == foreground // The kernel has already sent SIGHUP to these.
	}))
	return released
}

// reclaim makes the terminal this process's controlling terminal again, so that it gets SIGHUP when the terminal closes.
func (t Terminal) reclaim() {
	_ = unix.IoctlSetInt(t.Device, unix.TIOCSCTTY, 0) // The terminal may have closed.
}

func isSessionLeader() bool {
	session, _ := unix.Getsid(0)
	return session == syscall.Getpid()
}
