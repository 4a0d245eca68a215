// Package engine is the contract between the sandbox runtime and the engines that create its sandboxes, such as
// containers, pods and virtual machines. It also has the helpers that engines share.
//
// Engines run in the worker and in each bridge. Start with Definition and Engine.
package engine

import (
	"context"
	"errors"
	"io"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/config"
)

// Root is the only folder that Andon uses in a sandbox. The sandbox's user can write there, and the files last
// until Remove, even if the sandbox stops.
const Root = "/andon"

// The arguments that andon is run with inside a sandbox.
const (
	// GuestArgument makes andon the guest: the sandbox's main process, with the console as its input and output. The
	// guest creates what it needs under Root, reaps orphans, and forwards signals to the foreground job.
	GuestArgument = "guest"
	// DialArgument makes andon connect its input and output to the running guest.
	DialArgument = "guest-dial"
)

// ErrGone means that the engine answered, and has no such sandbox.
var ErrGone = errors.New("the sandbox is gone")

// Sandbox describes one sandbox. It is saved as JSON, so that any process can reach the sandbox again.
type Sandbox struct {
	Name string `json:"name"` // unique, and a valid DNS label
	// Owner identifies the Andon installation. An engine labels the sandbox with it, and never touches a sandbox that
	// lacks the label.
	Owner  string `json:"owner"`
	ID     string `json:"id"` // the id of the session or job
	Tenant string `json:"tenant"`

	// The settings come from the config, except that the session may choose its own image and be offline. Guest is the
	// path of the andon program that the engine must copy into the sandbox; if it is empty, the image has andon on its
	// PATH. Env and PassEnv are always empty, so that no secret passes through an engine.
	config.SandboxSettings
	TTY bool `json:"tty"` // the sandbox has a terminal; without one, the console only has output

	Folder string `json:"folder"` // for the engine's own files; deleted after Remove
	Cache  string `json:"cache"`  // shared by all sandboxes, for files that can be rebuilt; may not exist yet
	Socket string `json:"socket"` // a path prefix for the engine's Unix sockets, with room for five more bytes
}

// Engine creates and controls sandboxes. Any process may call any method at any time, so an engine keeps no state
// in memory. An error that the user can fix is an api.Problem with a hint.
type Engine interface {
	// Settings returns the part of the engine's config that all engines have.
	Settings() config.SandboxSettings
	// Check returns an error if the engine is not installed or set up on this
	// machine. It is fast, and contacts no other program.
	Check() error
	// Probe contacts the engine, and returns an error if a sandbox could not be created.
	Probe(ctx context.Context) error

	// Start creates the sandbox or, if it exists and has stopped, restarts it with its files. It reports slow steps
	// through progress, and gives up after StartLimitSeconds without progress. The guest may need a moment more before
	// it answers.
	Start(ctx context.Context, sb Sandbox, progress func(line string)) error
	// Console attaches to the guest's input and output. Earlier output may be repeated or missing.
	Console(ctx context.Context, sb Sandbox) (Console, error)
	// Dial opens a byte stream to the guest. Only one is open at a time.
	Dial(ctx context.Context, sb Sandbox) (io.ReadWriteCloser, error)
	// Signal sends the guest a signal by name. If it returns errors.ErrUnsupported, the bridge sends the signal
	// through Dial's stream instead.
	Signal(ctx context.Context, sb Sandbox, name string) error
	// StopReason returns "" while the sandbox runs. Otherwise it says why the sandbox stopped, such as an eviction.
	StopReason(ctx context.Context, sb Sandbox) (string, error)
	// Remove deletes the sandbox, and returns when nothing of it is left. It succeeds if the sandbox is already gone.
	Remove(ctx context.Context, sb Sandbox) error
}

// Console is an open attachment to a sandbox's console. Like Dial's stream, it outlives the context that opened
// it.
type Console interface {
	io.ReadWriteCloser
	// Resize sets the terminal's size. If it returns errors.ErrUnsupported, the bridge asks the guest to do it.
	Resize(ctx context.Context, size api.Size) error
}
