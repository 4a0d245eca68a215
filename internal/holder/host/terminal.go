package host

import (
	"errors"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/andon/andon/api"
)

// Terminal holds the file descriptors of a terminal. The zero value is this process's own terminal, its stdin.
type Terminal struct {
	// Device is the side that programs get.
	Device int
	// Master is the other side if this process created the terminal, and otherwise the same as Device.
	Master int
}

const (
	// rawModeTimeout is how long to wait for a starting program to switch the terminal from line mode to raw mode. The
	// wait is only for input that line mode would truncate.
	rawModeTimeout      = 5 * time.Second
	rawModePollInterval = 5 * time.Millisecond
)

// CheckLineLength returns a problem if the terminal would silently truncate a line of the text.
// It calls isRaw, which may be slow, only if some line is too long for line mode.
func CheckLineLength(text string, isRaw func() (bool, error)) error {
	longest := 0
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\r' || r == '\n' }) {
		longest = max(longest, len(line))
	}
	if longest <= MaxLine {
		return nil
	}
	raw, err := isRaw()
	if err != nil || raw {
		return err
	}
	return api.TooLarge("a line has %d bytes, and the program is reading lines of at most %d", longest, MaxLine).
		WithHint("break the line up, or pass the text in a file")
}

// AwaitRaw waits at most rawModeTimeout for the host's terminal to be in raw mode, and reports whether it is.
// It polls, because the system has no notification for a change of mode.
func AwaitRaw(host Host) bool {
	deadline := time.Now().Add(rawModeTimeout)
	for !host.Raw() {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(rawModePollInterval)
	}
	return true
}

// Raw reports whether the terminal is in raw mode, in which a program gets each key at once and not line by line.
func (t Terminal) Raw() bool {
	modes, err := unix.IoctlGetTermios(t.Device, getTermios)
	return err == nil && modes.Lflag&unix.ICANON == 0
}

// Unread returns the number of bytes of input that no program has read yet.
func (t Terminal) Unread() int {
	unread, _ := unix.IoctlGetInt(t.Device, countUnread) // A closed terminal has no input.
	return unread
}

// Size returns the terminal's size.
func (t Terminal) Size() (api.Size, error) {
	size, err := unix.IoctlGetWinsize(t.Device, unix.TIOCGWINSZ)
	if err != nil {
		return api.Size{}, err
	}
	return api.Size{Cols: int(size.Col), Rows: int(size.Row)}, nil
}

// Resize sets the terminal's size, which sends SIGWINCH to the foreground job.
func (t Terminal) Resize(size api.Size) error {
	return unix.IoctlSetWinsize(t.Master, unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(size.Cols), Row: uint16(size.Rows)})
}

// Signal sends the named signal to the terminal's foreground job.
func (t Terminal) Signal(name string) error {
	group, err := unix.IoctlGetInt(t.Master, unix.TIOCGPGRP)
	if err != nil {
		return err
	}
	if group <= 1 || group == syscall.Getpgrp() {
		return errors.New("no program is in the foreground")
	}
	return syscall.Kill(-group, unix.SignalNum(name))
}
