package guest

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/holder/host"
	"github.com/andon/andon/internal/lib/process"
	"github.com/andon/andon/internal/sandbox/engine"
	"github.com/andon/andon/internal/sandbox/filesync"
)

// This file is the protocol between the bridge and the guest.
//
// The two share one resumable stream (package resumable), which yamux divides into many streams. Each of those
// carries one exchange. Messages are lines of JSON.
//
// The bridge opens a stream and sends a Call, and the guest sends a Reply. Most exchanges end there, but three go on:
//   - After Start, both sides send Chunks: input to the guest, and output and the exit from the guest.
//   - After FileSync, the stream carries the protocol of package filesync.
//   - After Port, the stream carries the bytes of a TCP connection.
//
// The guest opens a stream when a program inside connects to its controller or to the core. It sends a Callout,
// and the stream then carries the bytes of that connection.
//
// The terminal's input and output do not travel here, but through the engine's console. See Replay.
//
// The bridge does not trust the guest. An image can have a guest of another release, so an incompatible change
// here must raise the version in package resumable.

// The paths inside a sandbox.
const (
	WorkDir  = engine.Root + "/work"
	AgentDir = engine.Root + "/agent"
	HomeDir  = AgentDir + "/home" // kept from run to run, because agents store their history there
	BinDir   = engine.Root + "/bin"

	bridgeSocket     = engine.Root + "/link.sock"
	controllerSocket = engine.Root + "/desk.sock"
)

// MaxLine is the maximum size of a message.
const MaxLine = 32 << 20

// Call is the first message on a stream to the guest. One field is set. A Reply follows.
type Call struct {
	Open   *Open     `json:"open,omitempty"`
	Replay *Replay   `json:"replay,omitempty"`
	Resize *api.Size `json:"resize,omitempty"`
	// Finish closes the terminal. The reply's Size is the length of all its output. Flush then prints one more
	// newline, because an engine's log holds back an incomplete line.
	Finish bool `json:"finish,omitempty"`
	Flush  bool `json:"flush,omitempty"`

	Start *Start `json:"start,omitempty"` // followed by Chunks in both directions
	// End ends the programs whose process.MarkVariable has this value, or all programs if the value is empty.
	End     *string `json:"end,omitempty"`
	Signal  string  `json:"signal,omitempty"`
	Inspect bool    `json:"inspect,omitempty"` // replies with Raw and Unread
	Drop    bool    `json:"drop,omitempty"`    // discards the unread input

	Read    *Read  `json:"read,omitempty"`
	Write   *Write `json:"write,omitempty"`
	Resolve string `json:"resolve,omitempty"`

	Listeners string `json:"listeners,omitempty"` // replies with the ports on which this command line listens

	FileSync bool `json:"mirror,omitempty"` // followed by the file sync protocol
	Port     int  `json:"port,omitempty"`   // followed by the bytes of a connection to that port
}

// Open sets up the guest's terminal and limits. It is the first call that a new sandbox needs.
type Open struct {
	TTY       bool     `json:"tty"`
	Size      api.Size `json:"size"`
	Processes int      `json:"processes"`
	Core      string   `json:"core,omitempty"` // an address to listen on, whose connections go to the core
}

// Replay asks the guest to print missed output again. On its console, the guest prints a line
// with Mark, which is a random text, and an offset, followed by all output from that offset on.
// The offset is From, unless the guest no longer has output that old.
type Replay struct {
	Mark string `json:"mark"`
	From int64  `json:"from"`
}

// Wiring says what a program's input and outputs are connected to.
type Wiring string

// The wirings.
const (
	OnTerminal Wiring = "terminal"
	Piped      Wiring = "piped"
	AsJob      Wiring = "job" // no input, one output, and its processes are ended before Exit is sent
)

// Start runs a program.
type Start struct {
	host.Program
	Wiring Wiring `json:"wiring"`
}

// Chunk is a part of a program's input or output, or its exit.
type Chunk struct {
	Data   []byte     `json:"data,omitempty"`
	Stderr bool       `json:"stderr,omitempty"`
	Exit   *host.Exit `json:"exit,omitempty"`
}

// Read reads a file.
type Read struct {
	Path   string `json:"path"`
	Offset int64  `json:"offset"`
	Limit  int64  `json:"limit"`
}

// Write writes a file.
type Write struct {
	Path string `json:"path"`
	Data []byte `json:"data"`
}

// Reply answers a Call.
type Reply struct {
	Error      string `json:"error,omitempty"`
	Missing    bool   `json:"missing,omitempty"` // the error is fs.ErrNotExist
	LeftInside bool   `json:"left,omitempty"`    // the error has the code filesync.CodeLeftInside

	Raw    bool   `json:"raw,omitempty"`
	Unread int    `json:"unread,omitempty"`
	Size   int64  `json:"size,omitempty"`
	Data   []byte `json:"data,omitempty"`
	Path   string `json:"path,omitempty"`

	Listeners []process.Listener `json:"listeners,omitempty"`
}

// WithError returns the reply with err in it, unless err is nil.
func (r Reply) WithError(err error) Reply {
	if err != nil {
		r.Error = err.Error()
		r.Missing = errors.Is(err, fs.ErrNotExist)
		r.LeftInside = api.HasCode(err, filesync.CodeLeftInside)
	}
	return r
}

// Callout is the first message on a stream that the guest opens, when a program in the
// sandbox calls out of it. It says what that program has connected to.
type Callout struct {
	Core bool `json:"core,omitempty"` // true for the core, and false for the session's controller
}

// Stream carries lines of JSON, which may be followed by raw bytes.
type Stream struct {
	io.WriteCloser
	*bufio.Reader
}

// NewStream returns a stream that owns the connection.
func NewStream(conn io.ReadWriteCloser) Stream { return Stream{conn, bufio.NewReader(conn)} }

// Send writes a message.
func (s Stream) Send(message any) error { return json.NewEncoder(s.WriteCloser).Encode(message) }

// Receive reads a message.
func (s Stream) Receive(message any) error {
	var line []byte
	for more := true; more; {
		part, isPrefix, err := s.ReadLine()
		if err != nil {
			return err
		}
		line = append(line, part...)
		more = isPrefix
		if len(line) > MaxLine {
			return errors.New("the sandbox sent too long a message")
		}
	}
	return json.Unmarshal(line, message)
}

// Ask sends a message, and reads the Reply.
func (s Stream) Ask(message any) (reply Reply, err error) {
	err = s.Send(message)
	if err == nil {
		err = s.Receive(&reply)
	}
	switch {
	case err != nil:
		return reply, fmt.Errorf("the sandbox did not answer: %w", err)
	case reply.Missing:
		return reply, fs.ErrNotExist
	case reply.Error != "":
		return reply, fmt.Errorf("%.4000s", reply.Error)
	}
	return reply, nil
}

// Splice copies both ways until either side ends, and closes both.
func Splice(a, b io.ReadWriteCloser) {
	pump := func(to, from io.ReadWriteCloser) {
		_, _ = io.Copy(to, from) // However the copy ends, the close tells the other side.
		to.Close()
	}
	go pump(a, b)
	pump(b, a)
	a.Close()
}
