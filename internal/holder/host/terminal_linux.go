package host

import "golang.org/x/sys/unix"

// MaxLine is the longest line that a terminal in line mode passes on whole.
const MaxLine = 4095

const (
	getTermios  = unix.TCGETS
	countUnread = unix.TIOCINQ
)

// DropUnread takes back the input that no program has read yet.
func (t Terminal) DropUnread() error { return unix.IoctlSetInt(t.Device, unix.TCFLSH, unix.TCIFLUSH) }

// ResumeOutput undoes a Ctrl-S. Linux restarts only output that was stopped by this call.
func (t Terminal) ResumeOutput() error {
	if err := unix.IoctlSetInt(t.Device, unix.TCXONC, unix.TCOOFF); err != nil {
		return err
	}
	return unix.IoctlSetInt(t.Device, unix.TCXONC, unix.TCOON)
}
