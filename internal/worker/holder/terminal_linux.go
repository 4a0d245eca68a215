package holder

import "golang.org/x/sys/unix"

// MaxLine is the longest line that a terminal in line mode passes on whole.
const MaxLine = 4095

const getTermios = unix.TCGETS

// resumeOutput undoes a Ctrl-S.
func resumeOutput() error { return unix.IoctlSetInt(terminal, unix.TCXONC, unix.TCOON) }
