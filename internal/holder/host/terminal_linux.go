package host

import "golang.org/x/sys/unix"

// MaxLine is the length of the longest line that a terminal in line mode does not truncate.
const MaxLine = 4095

const (
	getTermios  = unix.TCGETS
	countUnread = unix.TIOCINQ
)

// DropUnread discards the input that no program has read yet.
func (t Terminal) DropUnread() error { return unix.IoctlSetInt(t.Device, unix.TCFLSH, unix.TCIFLUSH) }

// ResumeOutput undoes a Ctrl-S. On Linux, TCOON restarts only output that TCOOFF stopped, so it does both.
func (t Terminal) ResumeOutput() error {
	if err := unix.IoctlSetInt(t.Device, unix.TCXONC, unix.TCOOFF); err != nil {
		return err
	}
	return unix.IoctlSetInt(t.Device, unix.TCXONC, unix.TCOON)
}
