// Package host abstracts the machine on which a session's programs run. Local is the machine of the current
// process, and both the holder and the guest (the andon process inside a sandbox) use it. bridge.Client is a
// sandbox, as the holder sees it.
//
// Start reading at Host.
package host

import (
	"io"
	"time"

	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/agent/background"
)

// StopGrace is how long a program has to clean up after SIGTERM, before it is killed.
const StopGrace = 3 * time.Second

// Host runs programs that share one terminal and one file system.
type Host interface {
	agent.Disk
	background.Processes

	// Start runs a program as the terminal's foreground job. The channel receives one Exit.
	Start(program Program) (<-chan Exit, error)
	// StartPiped runs a program on pipes, with no terminal. The caller closes the pipes.
	StartPiped(program Program) (Pipes, <-chan Exit, error)
	// End ends every program that was started, and all of their descendants.
	End()

	// Signal sends the named signal to the terminal's foreground job.
	Signal(name string) error
	// Raw reports whether the terminal is in raw mode, in which a program gets each key at once and not line by line.
	Raw() bool
	// Unread returns the number of bytes of input that no program has read yet.
	Unread() int
	// DropUnread discards the input that no program has read yet.
	DropUnread() error
}

// Program is a program to start. For a run in a sandbox, the holder sends it there as JSON.
type Program struct {
	Argv []string `json:"argv"`
	Env  []string `json:"env"`
	Dir  string   `json:"dir"`
	// LowPriority lowers the CPU priority of the program and its descendants, so that terminals stay responsive.
	LowPriority bool `json:"yields,omitempty"`
}

// SignalBase plus a signal's number is the exit code of a program that the signal killed, as in a shell.
const SignalBase = 128

// Exit is how a program ended.
type Exit struct {
	Code int `json:"code"`
	// Lost means that the program's host disappeared, so there is no exit code.
	Lost bool `json:"lost,omitempty"`
	// Cause explains the exit if the code alone does not, for example when a sandbox runs out of memory.
	Cause string `json:"cause,omitempty"`
}

// Pipes are the caller's ends of a program's stdin, stdout and stderr.
type Pipes struct {
	Stdin          io.WriteCloser
	Stdout, Stderr io.ReadCloser
}

// Close closes all three pipes.
func (p Pipes) Close() {
	for _, pipe := range []io.Closer{p.Stdin, p.Stdout, p.Stderr} {
		pipe.Close()
	}
}
