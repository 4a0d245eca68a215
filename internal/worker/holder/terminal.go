package holder

import (
	"errors"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/andon/andon/api"
)

// terminal is the file descriptor of the session's terminal.
const terminal = 0

const (
	// readyAnyway is how long a program gets to take the terminal out of line
	// mode, before it is taken for one that never will.
	readyAnyway = 500 * time.Millisecond
	// slowStart is that time when the input could not be delivered otherwise.
	slowStart = 5 * time.Second
)

// awaitRawMode reports whether the terminal leaves line mode in time. Nothing
// signals that, so it polls.
func awaitRawMode(patience time.Duration) bool {
	for deadline := time.Now().Add(patience); ; time.Sleep(5 * time.Millisecond) {
		if modes, err := unix.IoctlGetTermios(terminal, getTermios); err == nil && modes.Lflag&unix.ICANON == 0 {
			return true
		}
		if time.Now().After(deadline) {
			return false
		}
	}
}

func terminalSize() (api.Size, error) {
	size, err := unix.IoctlGetWinsize(terminal, unix.TIOCGWINSZ)
	if err != nil {
		return api.Size{}, err
	}
	return api.Size{Cols: int(size.Col), Rows: int(size.Row)}, nil
}

func signalForeground(name string) error {
	group, err := unix.IoctlGetInt(terminal, unix.TIOCGPGRP)
	if err != nil {
		return err
	}
	if group <= 1 || group == syscall.Getpgrp() {
		return errors.New("no program is in the foreground")
	}
	return syscall.Kill(-group, unix.SignalNum(name))
}
