// Package workerrpc defines the calls between the core (Andon's server) and a worker (a process that
// runs sessions), and sends them over the network when the two are separate processes. It runs in both.
//
// Start with protocol.go, which holds the whole protocol. core_conn.go is the
// worker's end of a connection, and worker_conn.go is the core's end. The built-in
// worker uses neither: it shares a process with the core, and the two call each
// other's Go functions directly.
package workerrpc

import (
	"context"
	"io"
	"time"

	"github.com/andon/andon/api"
)

// # Connecting
//
// The worker dials; the core never does. The worker opens a WebSocket at Path, with its
// token in the Authorization header and Version in versionHeader. Only the core that is
// the leader accepts it. Both ends then run yamux on the WebSocket, so that either end
// can open streams.
//
// The first call on a worker's first connection is Register. After a connection breaks,
// the worker dials again and continues with Heartbeat, under the same epoch.

const (
	// Path is the route that a worker dials, under /api.
	Path = "/workers/link"
	// Version must be raised when either end would misread the other. Adding a call does not need
	// a new version, because an end that lacks the call answers with an "unsupported" problem.
	Version       = "1"
	versionHeader = "Andon-Protocol"
)

// Together these are shorter than api.Lease. So a worker drops a silent connection, and
// finds the new leader, before that leader gives up on the worker.
const (
	pingInterval = 2 * time.Second
	pingTimeout  = 10 * time.Second
)

// # Calls from the worker to the core

// Scheduler is the core as a worker sees it.
type Scheduler interface {
	// Register announces a new worker process, and returns the worker's id and epoch.
	// From then on, the core uses live to call the worker. live is not part of the message.
	Register(ctx context.Context, info api.WorkerInfo, live *Live) (api.Registration, error)
	// Heartbeat keeps the worker online and renews its leases.
	Heartbeat(ctx context.Context, worker api.WorkerRef, info api.WorkerInfo) error
	// Poll waits for a task that is leased to this worker and is not in held. It changes
	// nothing, so a task whose reply was lost is returned again.
	Poll(ctx context.Context, worker api.WorkerRef, held ...api.TaskRef) (api.Task, error)
	// Report records what happened on the worker. It returns once the report is on disk.
	Report(ctx context.Context, worker api.WorkerRef, report api.Report) error
}

// # Calls from the core to the worker

// Live is a worker as the core sees it. Each field declares one live call: a request that
// someone is waiting for, and that would be useless later, so it is not queued as a task.
//
// The worker sets every field to a handler, and each of its feature packages can set the fields that it implements.
// For the built-in worker, the core calls those handlers directly. For a remote worker,
// this package derives both ends of a call from the field alone:
//
//   - The field's name is the method name in the request.
//   - The first parameter is a context. The others are sent as JSON, in order.
//   - The last result is an error. One more result may come before it, and is sent as JSON.
//   - The types that are listed under "Streaming calls" below are streamed instead.
//   - The tag `rpc:"nocancel"` lets the handler finish even if the caller goes away.
//
// To add a call, add a field here and set it in the worker. A worker does not start
// while a field is unset; see Live.Check.
type Live struct {
	// Watch opens a session's terminal. The first frame is a Screen. If the session has
	// ended, that is also the last frame.
	Watch func(ctx context.Context, sessionID string) (api.Viewer, error)
	// Input types into a session's terminal, at most once for each idempotency key, and reports
	// whether the key was used before. A broken connection must not leave the input half typed.
	Input func(ctx context.Context, sessionID, idempotencyKey string, input api.Input) (repeat bool, err error) `rpc:"nocancel"`
	// Resize sets the size of a session's terminal.
	Resize func(ctx context.Context, sessionID string, size api.Size) error
	// Deltas sends the text that the agent is writing, from its start, until the run ends.
	Deltas func(ctx context.Context, sessionID string, send func(api.Delta) error) error
	// Halt stops a run, and returns how the run ended. With TurnOnly, it only cancels the current turn. It
	// needs no disk space.
	Halt func(ctx context.Context, halt api.Halt) (api.SessionEnded, error)

	// Playback reads a part of a session's recording.
	Playback func(ctx context.Context, sessionID string, query api.PlaybackQuery) (api.Playback, error)
	// Recording opens the whole of a session's recording.
	Recording func(ctx context.Context, sessionID string, format api.RecordingFormat) (api.Recording, error)

	// Status reads the git status of a session's worktree.
	Status func(ctx context.Context, sessionID string) (api.WorkStatus, error)
	// Diff reads a session's changes. The query's From and To are commits, not checkpoint names.
	Diff func(ctx context.Context, sessionID string, query api.DiffQuery) (api.Diff, error)
	// PreviewLanding computes what a landing would change, without changing anything.
	PreviewLanding func(ctx context.Context, sessionID string, landing api.LandRequested) (api.LandingPreview, error)

	// JobOutput reads a job's output from an offset. A negative offset reads the end of it.
	JobOutput func(ctx context.Context, sessionID, jobID string, offset int64) (api.JobOutput, error)
	// ReadFile opens a file in a session's worktree.
	ReadFile func(ctx context.Context, sessionID, path string) (io.ReadCloser, error)
	// WriteFile replaces a file in a session's worktree.
	WriteFile func(ctx context.Context, sessionID, path string, content []byte) error

	// Repo describes the repo that contains a folder.
	Repo func(ctx context.Context, folder string) (api.RepoInfo, error)
	// Backlog lists a repo's beads.
	Backlog func(ctx context.Context, root string) (api.Backlog, error)
	// IsUnmerged reports whether a worktree's branch still exists and has commits that its base lacks.
	IsUnmerged func(ctx context.Context, root string, worktree api.Worktree) (bool, error)
}

// # Messages
//
// Each call has a yamux stream of its own. The caller writes one request on it, and reads
// replies until one has no "more". A message is its length, as a big-endian number of
// lengthSize bytes, followed by that much JSON:
//
//	caller:  {"method": "Diff", "args": ["SESSION", {"path": "main.go"}]}
//	handler: {"value": {"files": [...]}}
//
// The caller cancels a call by closing the stream. If a stream ends without a last reply,
// the caller returns an api.Problem with the status 503, because the same call may work on a new connection.

const (
	lengthSize     = 4
	maxMessageSize = 64 << 20
)

// request starts a call. Arg is any when it is written, and json.RawMessage when it is read.
type request[Arg any] struct {
	Method string `json:"method"`
	// Args are the call's parameters in order, without the context and without a callback.
	Args []Arg `json:"args"`
}

// reply answers a request.
type reply[T any] struct {
	// Value is the call's result, or one item of a stream. It may be set along with Problem.
	Value T `json:"value,omitempty"`
	// Problem is the call's error. Only the last reply can have one.
	Problem *api.Problem `json:"problem,omitempty"`
	// More is true in every reply except the last.
	More bool `json:"more,omitempty"`
}

// # Streaming calls
//
// A streaming call first sends a reply to say that the stream is open, then one reply for
// each item, and then a last reply with no value. A call streams if it has one of these types:
//
//	Type                            First reply's value   Each item
//	result api.Viewer               none                  a namedFrame
//	result io.ReadCloser            none                  bytes, in base64
//	result api.Recording            Truncated             bytes, in base64
//	last parameter func(T) error    none                  a T

// pieceSize is the size of the buffer that collects a file's bytes into items.
const pieceSize = 32 << 10

// namedFrame is a terminal frame together with the name of its type.
type namedFrame[Frame any] struct {
	Name  string `json:"name"`
	Frame Frame  `json:"frame"`
}

// # Flow control
//
// If one call sends more than the network can hold, the excess waits in the network's queues, and delays
// the keystrokes and heartbeats of all other calls. So the caller writes one byte, a credit, for each
// chunk of replies that it has read. The handler's end sends only a limited number of chunks, the
// window, before it waits for credits. It widens the window only while the round trip stays short.

const (
	chunkSize = 8 << 10
	minWindow = 8 // chunks
	maxWindow = 64
)
