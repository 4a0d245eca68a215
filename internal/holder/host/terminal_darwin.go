package host

import "golang.org/x/sys/unix"

// MaxLine is the length of the longest line that a terminal in line mode does not truncate.
const MaxLine = 1023

const (
	getTermios  = unix.TIOCGETA
	countUnread = 0x4004667f // FIONREAD
)

// DropUnread discards the input that no program has read yet.
func (t Terminal) DropUnread() error {
	return unix.IoctlSetPointerInt(t.Device, unix.TIOCFLUSH, unix.TCIFLUSH)
}

// ResumeOutput undoes a Ctrl-S.
func (t Terminal) ResumeOutput() error { return unix.IoctlSetInt(t.Device, unix.TIOCSTART, 0) }
