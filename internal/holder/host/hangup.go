package host

import (
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/andon/andon/internal/lib/process"
)

// hangUp does to programs what closing their terminal does, but the terminal keeps its screen.
//
// Signals alone would not do. Once its shell has gone, an editor is a background job, and is
// stopped as it resets the terminal, before it has saved anything. So we give the terminal up,
// which ends job control and sends SIGHUP to the foreground job. Only Linux lets a session's
// leader do that, and only there is it needed: elsewhere the editor is an orphan, which is never stopped.
//
// It reports whether the terminal must be reclaimed.
func (t Terminal) hangUp(pids []int) (released bool) {
	foreground, err := unix.IoctlGetInt(t.Device, unix.TIOCGPGRP)
	if t.Master == t.Device && leadsSession() && err == nil && foreground != syscall.Getpgrp() {
		released = unix.IoctlSetInt(t.Device, unix.TIOCNOTTY, 0) == nil
	}
	process.HangUp(slices.DeleteFunc(pids, func(pid int) bool {
		group, _ := syscall.Getpgid(pid) // It may have gone by now.
		return released && group == foreground
	}))
	return released
}

// reclaim makes the terminal our controlling one again, so that we hear of its end.
func (t Terminal) reclaim() {
	_ = unix.IoctlSetInt(t.Device, unix.TIOCSCTTY, 0) // It may have gone by now.
}

func leadsSession() bool {
	session, _ := unix.Getsid(0)
	return session == syscall.Getpid()
}
