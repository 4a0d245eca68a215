// Package runtime is the contract between a worker and whatever keeps its sessions' processes alive.
// It has only interfaces and plain data, which both the worker and the holder use.
//
// Start reading at Runtime. Package tmux implements the contract, package sandbox builds on tmux,
// and package conformance tests an implementation.
package runtime

import (
	"context"
	"errors"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/config"
)

// ErrGone means that a session has no terminal, because it never had one or because it was destroyed.
var ErrGone = errors.New("the session's terminal is gone")

// CodeSandboxNotRemoved is the problem code for a sandbox whose work has been saved, but that could not be removed.
const CodeSandboxNotRemoved = "sandbox_unremoved"

// Runtime is what every runtime implements. Code that needs only one part should take that part.
// A runtime may also implement Isolator, FileSyncer and Recoverer, each independently of the others.
//
// In every method, id is the id of a session or of a job. A call that needs
// a capability that the runtime lacks returns api.Unsupported.
type Runtime interface {
	// Capabilities lists the optional things that the runtime can do.
	Capabilities() []api.Capability
	// Check returns the reason why no session could start now, if any. It is quick, and runs no other program.
	Check() error

	Lifecycle
	Agent
	Terminal
}

// Lifecycle starts and ends runs. A run outlives the worker process that started it.
type Lifecycle interface {
	// Start returns once the terminal exists. Starting the same run again does nothing.
	Start(ctx context.Context, id string, spec Spec) error
	// List returns the ids that have been started and not destroyed.
	List(ctx context.Context) ([]string, error)
	// Wait calls report with each state of the latest run, and returns the final state.
	// By then all of the run's output is recorded, and its processes have exited.
	Wait(ctx context.Context, id string, report func(State)) (State, error)
	// Stop ends the run. Its screen can still be captured until Destroy.
	Stop(ctx context.Context, id string) error
	// Destroy ends the run's processes, and removes its terminal or sandbox. The session's folder stays.
	Destroy(ctx context.Context, id string) error
}

// Agent talks to the controller of a run's agent.
type Agent interface {
	// Instruct passes an instruction to the controller.
	Instruct(ctx context.Context, id string, instruction api.Instruction) error
	// StreamDeltas calls send with each piece of the text that the agent is writing, until the run is destroyed.
	StreamDeltas(ctx context.Context, id string, send func(api.Delta) error) error
	// NotifyInput tells the agent's driver about input that is about to be sent to the terminal.
	NotifyInput(ctx context.Context, id string, input api.Input) error
}

// Terminal reads from and types into a run's terminal.
type Terminal interface {
	// SendInput types into the terminal. It needs api.CanInput.
	SendInput(ctx context.Context, id string, input api.Input) error
	// ResizeSession sets the terminal's size. It needs api.CanResize.
	ResizeSession(ctx context.Context, id string, size api.Size) error
	// StreamSession calls emit, which must not block, with each api.Output and api.Size.
	// A session has one stream at a time. It needs api.CanStream.
	StreamSession(ctx context.Context, id string, emit func(api.Frame)) (Stream, error)
	// Capture returns the current screen. By then, any open stream has emitted all the output that the screen shows.
	Capture(ctx context.Context, id string) (api.Screen, error)
}

// Stream is the live output of a terminal.
type Stream interface {
	// Refresh asks for an api.Screen to be emitted, after all the output that
	// the screen shows and before any that it does not.
	Refresh()
	// Done returns a channel that is closed when the stream breaks or is closed.
	Done() <-chan struct{}
	// Close ends the stream.
	Close()
}

// Isolator is a runtime that keeps a run away from the rest of the worker's machine. The run inherits
// none of the worker's environment variables. The run works on a copy of the files only if
// the runtime is also a FileSyncer.
type Isolator interface {
	// Variables returns the environment variables that the config names for this runtime.
	// A variable that the config only passes through gets its value from the map outside.
	Variables(settings config.Runtimes, outside map[string]string) map[string]string
}

// FileSyncer is a runtime whose runs work on a copy of Spec.Dir. Each run starts with a fresh copy,
// in a file system of its own.
type FileSyncer interface {
	// Sync copies changes both ways, until the run's copy and Spec.Dir are the same.
	// It leaves out the files that git ignores, except for the files in the argument also.
	Sync(ctx context.Context, id string, also ...string) error
	// Abandon is the last Sync of a session that is being removed by force, and of its jobs. A sandbox that can be
	// reached is removed, even with work that could not be copied out. A sandbox that can't be
	// reached is removed by a later Sync.
	Abandon(ctx context.Context, id string) error
}

// Recoverer is a runtime whose runs survive a full disk, and the deletion of Host.SocketDir.
type Recoverer interface {
	// UnsavedEvents reads a run's journal from the holder's memory, where events wait while the disk is full. It
	// returns no events if the journal's file already has the events at that offset.
	UnsavedEvents(ctx context.Context, id string, from int64) ([]api.Payload, api.Span, error)
	// RestoreSockets recreates each of a run's sockets that has been deleted.
	RestoreSockets(id string)
}

// IsIsolated reports whether the runtime is an Isolator.
func IsIsolated(r Runtime) bool {
	_, ok := r.(Isolator)
	return ok
}

// WorksOnCopy reports whether the runtime is a FileSyncer.
func WorksOnCopy(r Runtime) bool {
	_, ok := r.(FileSyncer)
	return ok
}
