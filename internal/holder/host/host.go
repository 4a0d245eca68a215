// Package host is where a session's programs run: on this machine, or through a
// bridge in a sandbox, whose guest then has a Local of its own.
package host

import (
	"io"
	"time"

	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/agent/background"
)

// StopGrace is how long a program gets to clean up before it is killed.
const StopGrace = 3 * time.Second

// Host runs programs on one terminal and one disk.
type Host interface {
	agent.Disk
	background.Processes

	// Start makes a program the terminal's foreground job.
	Start(program Program) (<-chan Exit, error)
	// StartPiped keeps a program away from the terminal. The caller closes its pipes.
	StartPiped(program Program) (Pipes, <-chan Exit, error)
	// End leaves nothing running of what was started, or of what that started.
	End()

	// Signal sends a signal, by name, to the foreground job.
	Signal(name string) error
	// Raw reports whether the terminal is out of line mode.
	Raw() bool
	// Unread counts the bytes of input that no program has read yet.
	Unread() int
	// DropUnread takes them back.
	DropUnread() error
}

// Program is a program to start.
type Program struct {
	Argv []string `json:"argv"`
	Env  []string `json:"env"`
	Dir  string   `json:"dir"`
	// LowPriority makes it, and all that it starts, give way to terminals on a busy machine.
	LowPriority bool `json:"yields,omitempty"`
}

// SignalBase plus a signal's number is the exit code of a program that it ended, as in a shell.
const SignalBase = 128

// Exit is how a program ended.
type Exit struct {
	Code  int    `json:"code"`
	Lost  bool   `json:"lost,omitempty"`  // its site went, and there is no code
	Cause string `json:"cause,omitempty"` // what the code does not tell
}

// Pipes are our ends of a program's input and outputs.
type Pipes struct {
	Stdin          io.WriteCloser
	Stdout, Stderr io.ReadCloser
}

func (p Pipes) Close() {
	for _, pipe := range []io.Closer{p.Stdin, p.Stdout, p.Stderr} {
		pipe.Close()
	}
}
