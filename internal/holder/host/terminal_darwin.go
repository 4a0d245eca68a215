package host

import "golang.org/x/sys/unix"

// MaxLine is the longest line that a terminal in line mode passes on whole.
const MaxLine = 1023

const (
	getTermios  = unix.TIOCGETA
	countUnread = 0x4004667f // FIONREAD
)

// DropUnread takes back the input that no program has read yet.
func (t Terminal) DropUnread() error {
	return unix.IoctlSetPointerInt(t.Device, unix.TIOCFLUSH, unix.TCIFLUSH)
}

// ResumeOutput undoes a Ctrl-S.
func (t Terminal) ResumeOutput() error { return unix.IoctlSetInt(t.Device, unix.TIOCSTART, 0) }
