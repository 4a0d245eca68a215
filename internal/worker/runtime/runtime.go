// Package runtime is the contract between a worker and whatever keeps its
// sessions' processes alive. Package conformance tests a runtime against it.
package runtime

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/sandbox/filesync"
)

// ErrGone says that a session has no terminal, or no longer.
var ErrGone = errors.New("the session's terminal is gone")

// CodeUnremoved is the problem of a sandbox that holds no more work, and could not be removed.
const CodeUnremoved = "sandbox_unremoved"

// Runtime runs sessions, which outlive the process that started them. A call
// that needs a capability which it lacks gives api.Unsupported.
type Runtime interface {
	Capabilities() []api.Capability
	// Check says why no session could start now. It is quick, and asks no other program.
	Check() error

	// Start returns once the terminal exists. Starting a run twice starts it once.
	Start(ctx context.Context, id string, spec Spec) error
	// List gives the sessions that have been started and not destroyed.
	List(ctx context.Context) ([]string, error)
	// Wait reports each state of the latest run, and gives the one that it ends in.
	// By then all of its output is recorded, and its processes are gone.
	Wait(ctx context.Context, id string, report func(State)) (State, error)
	// Stop ends the run. Its screen stays until Destroy.
	Stop(ctx context.Context, id string) error
	// Destroy leaves nothing of the session but its folder.
	Destroy(ctx context.Context, id string) error

	// Sync makes the run's files and those in its Spec's Dir the same, both ways,
	// where the two are not one folder. Ignored files are left out, but for those in also.
	Sync(ctx context.Context, id string, also ...string) error

	// Instruct passes an instruction to the run's agent.
	Instruct(ctx context.Context, id string, instruction api.Instruction) error
	// Deltas sends the text that the agent is writing, until the run is destroyed.
	Deltas(ctx context.Context, id string, send func(api.Delta) error) error
	// Announce tells the agent's driver of input that is about to be sent.
	Announce(ctx context.Context, id string, input api.Input) error

	// SendInput needs api.CanInput.
	SendInput(ctx context.Context, id string, input api.Input) error
	// ResizeSession needs api.CanResize.
	ResizeSession(ctx context.Context, id string, size api.Size) error
	// StreamSession needs api.CanStream. It calls emit, which must not block, with
	// each Output and Size. A session has one stream at a time.
	StreamSession(ctx context.Context, id string, emit func(api.Frame)) (Stream, error)
	// Capture draws the screen. All output before it has been emitted.
	Capture(ctx context.Context, id string) (api.Screen, error)
}

// Confiner is what a Runtime with api.CanConfine can do besides.
type Confiner interface {
	// Variables are those that the config names for its sandboxes. Those that it passes in come from outside.
	Variables(settings config.Runtimes, outside map[string]string) map[string]string
	// Abandon is the last Sync of a session that is being removed by force, and of its jobs. A sandbox
	// that answers is removed with any work that can't come out. One that does not is removed by a later Sync.
	Abandon(ctx context.Context, id string) error
}

// Stream is a session's open live channel.
type Stream interface {
	// Refresh asks for a Screen to be emitted, exactly between the output that it
	// shows and the output that it does not.
	Refresh()
	// Done is closed when the stream breaks or is closed.
	Done() <-chan struct{}
	Close()
}

// Spec is one run of a session.
type Spec struct {
	Run            int         `json:"run"`
	Dir            string      `json:"dir"`
	Subdir         string      `json:"subdir,omitempty"` // the folder in Dir where the program runs; Setup runs in Dir itself
	Setup          string      `json:"setup,omitempty"`  // a shell command from the user's config, run first
	Argv           []string    `json:"argv"`
	Env            []string    `json:"env"`             // all of it, but for TERM
	Shell          []string    `json:"shell,omitempty"` // for the terminal of a structured agent
	Agent          agent.Brief `json:"agent"`
	Size           api.Size    `json:"size"`
	RecordingLimit int64       `json:"recording_limit"`

	Sandbox Sandbox `json:"sandbox,omitzero"` // for a runtime with api.CanConfine

	// JobOutput makes the run a job: no agent, no input, and both outputs in this file.
	JobOutput string        `json:"job_output,omitempty"`
	TimeLimit time.Duration `json:"time_limit,omitempty"` // of a job
}

// Sandbox is what a session asks of the place that confines it.
type Sandbox struct {
	Tenant  string `json:"tenant,omitempty"`
	Image   string `json:"image,omitempty"` // empty for the config's
	Offline bool   `json:"offline,omitempty"`
	// Within is the session in whose sandbox a job runs, if that is up.
	Within string `json:"within,omitempty"`
	// Files says what goes in and comes out.
	Files filesync.Plan `json:"files"`
	// Core is a loopback address of the core that is to work inside too, and Port one inside that is to work here.
	Core string `json:"core,omitempty"`
	Port int    `json:"port,omitempty"`

	Bridge *Bridge `json:"bridge,omitempty"` // set by the runtime, for the holder
}

// Bridge says how a holder reaches a sandbox.
type Bridge struct {
	Socket string `json:"socket"`
	// Argv and Env start the bridge. Without them, it is another run's.
	Argv []string `json:"argv,omitempty"`
	Env  []string `json:"env,omitempty"`
}

// State is how far a run has come.
type State struct {
	Run     int   `json:"run"`
	SetUp   bool  `json:"set_up,omitempty"`  // any setup has passed
	Busy    bool  `json:"busy,omitempty"`    // its terminal printed something lately
	Journal int64 `json:"journal,omitempty"` // the length of its journal, which has all else that it did

	// SetupEnded is when this run's setup passed or failed, in Unix nanoseconds. Files changed later are the session's work.
	SetupEnded int64 `json:"setup_ended,omitempty"`

	End *api.SessionEnded `json:"end,omitempty"`
	// LastOutput explains a failed setup, or a program that failed at once.
	LastOutput string `json:"last_output,omitempty"`
}

// Host is what a runtime gets from its worker.
type Host struct {
	DataDir    string
	Executable string // our own binary, which holds each session
	// Config is read for each start, so that an edit needs no restart.
	Config func() (config.Config, error)
}

// SessionDir is the folder for all that is kept of a session, but its worktree.
func (h Host) SessionDir(id string) string { return filepath.Join(h.DataDir, "sessions", id) }

// RecordingDir is where a runtime records the session with this folder.
func RecordingDir(sessionDir string) string { return filepath.Join(sessionDir, "recording") }
