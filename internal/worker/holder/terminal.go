package holder

import (
	"errors"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/andon/andon/api"
)

// terminal is the file descriptor of the session's terminal.
const terminal = 0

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

// awaitRawMode reports whether the terminal leaves line mode in time. Nothing
// signals that, so it polls.
func awaitRawMode(patience time.Duration) bool {
	for deadline := time.Now().Add(patience); ; time.Sleep(5 * time.Millisecond) {
		if modes, err := unix.IoctlGetTermios(terminal, getTermios); err == nil && modes.Lflag&unix.ICANON == 0 {
			return true
		}
		if !time.Now().Before(deadline) {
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
