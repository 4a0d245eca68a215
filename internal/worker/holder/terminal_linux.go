package holder

import "golang.org/x/sys/unix"

// MaxLine is the longest line that a terminal in line mode passes on whole.
const MaxLine = 4095

const (
	getTermios  = unix.TCGETS
	countUnread = unix.TIOCINQ
)

func dropUnread() error { return unix.IoctlSetInt(terminal, unix.TCFLSH, unix.TCIFLUSH) }

// resumeOutput undoes a Ctrl-S. Linux restarts only output that was stopped by this call.
func resumeOutput() error {
	if err := unix.IoctlSetInt(terminal, unix.TCXONC, unix.TCOOFF); err != nil {
		return err
	}
	return unix.IoctlSetInt(terminal, unix.TCXONC, unix.TCOON)
}
