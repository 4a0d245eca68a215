package host

import (
	"errors"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/andon/andon/api"
)

// Terminal is a terminal, by its descriptors. The zero value is this process's own.
type Terminal struct {
	Device int // what programs get
	Master int // the same, unless we made it
}

// slowStart is how long a program gets to take the terminal out of line mode,
// when some input could not be delivered otherwise.
const slowStart = 5 * time.Second

// CheckLines refuses text that the terminal would cut without a word. It asks
// whether the terminal is raw only if that matters.
func CheckLines(text string, isRaw func() (bool, error)) error {
	longest := 0
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\r' || r == '\n' }) {
		longest = max(longest, len(line))
	}
	if longest <= MaxLine {
		return nil
	}
	raw, err := isRaw()
	if err == nil && !raw {
		err = api.TooLarge("a line has %d bytes, and the program is reading lines of at most %d", longest, MaxLine).
			WithHint("break the line up, or pass the text in a file")
	}
	return err
}

// AwaitRaw reports whether a site's terminal leaves line mode in time. Nothing signals that, so it polls.
func AwaitRaw(site Host) bool {
	for deadline := time.Now().Add(slowStart); !site.Raw(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// Raw reports whether the terminal is out of line mode.
func (t Terminal) Raw() bool {
	modes, err := unix.IoctlGetTermios(t.Device, getTermios)
	return err == nil && modes.Lflag&unix.ICANON == 0
}

// Unread counts the bytes of input that no program has read yet.
func (t Terminal) Unread() int {
	unread, _ := unix.IoctlGetInt(t.Device, countUnread) // A terminal that has gone holds none.
	return unread
}

// Size gives the terminal's size.
func (t Terminal) Size() (api.Size, error) {
	size, err := unix.IoctlGetWinsize(t.Device, unix.TIOCGWINSZ)
	if err != nil {
		return api.Size{}, err
	}
	return api.Size{Cols: int(size.Col), Rows: int(size.Row)}, nil
}

// Resize sets it, and tells the foreground job.
func (t Terminal) Resize(size api.Size) error {
	return unix.IoctlSetWinsize(t.Master, unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(size.Cols), Row: uint16(size.Rows)})
}

// Signal sends a signal, by name, to the foreground job.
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
