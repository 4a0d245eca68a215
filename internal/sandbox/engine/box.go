// Package engine is the contract between the sandbox runtime and the engines that
// make its boxes: containers, pods and virtual machines.
package engine

import (
	"context"
	"errors"
	"io"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/config"
)

// Root is the one folder of ours in a box. Its user can write there, and what
// is written lasts until Remove, through any stop of the box.
const Root = "/andon"

// The arguments of andon in a box.
const (
	// GuestArgument makes it the box's main process, with the console as its input and output.
	// It makes what it needs under Root, reaps orphans, and passes signals on to the foreground job.
	GuestArgument = "guest"
	// DialArgument joins its input and output to that guest.
	DialArgument = "guest-dial"
)

// ErrGone says that the engine answered, and has no such box.
var ErrGone = errors.New("the sandbox is gone")

// Box describes one sandbox. It is saved as JSON, so any process can reach the box again.
type Box struct {
	Name   string `json:"name"`  // unique, and a DNS label
	Owner  string `json:"owner"` // the installation; an engine labels the box with it, and touches no box without it
	ID     string `json:"id"`    // of the session or job
	Tenant string `json:"tenant"`

	// Sandbox is the config's, with the session's own image and network. Guest is the file to run
	// inside, which the engine delivers; if it is empty, the image has andon on its PATH.
	// Env and PassEnv are left out: no secret passes through an engine.
	config.Sandbox
	TTY bool `json:"tty"` // without one, the console only has output

	Folder string `json:"folder"` // for the engine's own files; deleted after Remove
	Cache  string `json:"cache"`  // a folder that all boxes share, for what an engine can make again; it may not exist yet
	Socket string `json:"socket"` // the start of a path for its unix sockets, to which five bytes can be added
}

// Engine makes boxes. Any process may make any call, at any time: an engine keeps nothing in memory.
// Its errors name the cause and, on a second line, the next step.
type Engine interface {
	// Settings are its part of the config.
	Settings() config.Sandbox
	// Check says why this machine does not have the engine. It is quick, and asks no other program.
	Check() error
	// Probe asks the engine whether a box could be made, and says why not.
	Probe(ctx context.Context) error

	// Start makes the box or, if it is there and has stopped, runs it again with its files.
	// It tells of slow steps, a line at a time, and gives up after StartLimitSeconds without
	// progress. Its guest may need a moment more before it answers.
	Start(ctx context.Context, b Box, progress func(line string)) error
	// Console attaches to the guest's input and output. What was printed before may come again, or not at all.
	Console(ctx context.Context, b Box) (Console, error)
	// Dial opens a stream of bytes to the guest. Only one is open at a time.
	Dial(ctx context.Context, b Box) (io.ReadWriteCloser, error)
	// Signal sends the guest a signal, by name. It gives errors.ErrUnsupported to have it sent through Dial's stream.
	Signal(ctx context.Context, b Box, name string) error
	// Fate is empty while the box runs, and then says why it does not, as after an eviction.
	Fate(ctx context.Context, b Box) (string, error)
	// Remove leaves nothing of the box, and returns once that is so. A box that is gone is no error.
	Remove(ctx context.Context, b Box) error
}

// Console is an open attachment. It outlasts the context that opened it, as Dial's stream does.
type Console interface {
	io.ReadWriteCloser
	// Resize gives errors.ErrUnsupported to have the size set by the guest.
	Resize(ctx context.Context, size api.Size) error
}
