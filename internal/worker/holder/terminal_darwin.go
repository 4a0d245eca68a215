package holder

import "golang.org/x/sys/unix"

// MaxLine is the longest line that a terminal in line mode passes on whole.
const MaxLine = 1023

const (
	getTermios  = unix.TIOCGETA
	countUnread = 0x4004667f // FIONREAD
)

func dropUnread() error { return unix.IoctlSetPointerInt(terminal, unix.TIOCFLUSH, unix.TCIFLUSH) }

// resumeOutput undoes a Ctrl-S.
func resumeOutput() error { return unix.IoctlSetInt(terminal, unix.TIOCSTART, 0) }
