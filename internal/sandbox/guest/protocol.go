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

// The guest's paths.
const (
	WorkDir  = engine.Root + "/work"
	AgentDir = engine.Root + "/agent"
	HomeDir  = AgentDir + "/home" // kept from run to run, since agents have their history there
	BinDir   = engine.Root + "/bin"

	linkSocket = engine.Root + "/link.sock"
	deskSocket = engine.Root + "/desk.sock"
)

// MaxLine bounds a message from the other side, which for the bridge is not to be trusted.
const MaxLine = 32 << 20

// Call is the first message on a stream to the guest. One field is set. A Reply follows.
type Call struct {
	Open   *Open     `json:"open,omitempty"`
	Replay *Replay   `json:"replay,omitempty"`
	Resize *api.Size `json:"resize,omitempty"`
	// Finish closes the terminal, and gives the Size of all its output. Flush then
	// prints a line's end beyond that, since an engine's log holds half a line back.
	Finish bool `json:"finish,omitempty"`
	Flush  bool `json:"flush,omitempty"`

	Start *Start `json:"start,omitempty"` // then Pieces, both ways
	// End ends the programs with this mark or, given an empty one, all.
	End     *string `json:"end,omitempty"`
	Signal  string  `json:"signal,omitempty"`
	Inspect bool    `json:"inspect,omitempty"` // gives Raw and Unread
	Drop    bool    `json:"drop,omitempty"`    // the unread input

	Read    *Read  `json:"read,omitempty"`
	Write   *Write `json:"write,omitempty"`
	Resolve string `json:"resolve,omitempty"`

	Listeners string `json:"listeners,omitempty"` // of this command line

	Mirror bool `json:"mirror,omitempty"` // then whatever package mirror says
	Port   int  `json:"port,omitempty"`   // then the bytes of a connection to that port
}

// Open makes the guest's terminal.
type Open struct {
	TTY       bool     `json:"tty"`
	Size      api.Size `json:"size"`
	Processes int      `json:"processes"`
	Core      string   `json:"core,omitempty"` // an address whose connections are to go to the bridge
}

// Replay has the console print a line of Mark and an offset, and then the output from that
// offset on. The offset is From, unless the guest has had to forget some.
type Replay struct {
	Mark string `json:"mark"`
	From int64  `json:"from"`
}

// Wiring is what a program's input and outputs are.
type Wiring string

// The wirings.
const (
	OnTerminal Wiring = "terminal"
	Piped      Wiring = "piped"
	AsJob      Wiring = "job" // no input, one output, and nothing left running at its Exit
)

// Start runs a program.
type Start struct {
	host.Program
	Wiring Wiring `json:"wiring"`
}

// Piece is some of a program's input or output, or its end.
type Piece struct {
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

// Write writes one.
type Write struct {
	Path string `json:"path"`
	Data []byte `json:"data"`
}

// Reply answers a Call.
type Reply struct {
	Error   string `json:"error,omitempty"`
	Missing bool   `json:"missing,omitempty"` // the error is fs.ErrNotExist
	Left    bool   `json:"left,omitempty"`    // or has mirror.CodeLeftInside

	Raw    bool   `json:"raw,omitempty"`
	Unread int    `json:"unread,omitempty"`
	Size   int64  `json:"size,omitempty"`
	Data   []byte `json:"data,omitempty"`
	Path   string `json:"path,omitempty"`

	Listeners []process.Listener `json:"listeners,omitempty"`
}

// Failing gives the reply with an error, if there is one.
func (r Reply) Failing(err error) Reply {
	if err != nil {
		r.Error, r.Missing, r.Left = err.Error(), errors.Is(err, fs.ErrNotExist), api.HasCode(err, filesync.CodeLeftInside)
	}
	return r
}

// Callout is the first message on a stream from the guest, and says whom a program inside has called.
type Callout struct {
	Core bool `json:"core,omitempty"` // and not its desk
}

// Stream carries lines of JSON, and then perhaps plain bytes.
type Stream struct {
	io.WriteCloser
	*bufio.Reader
}

// NewStream takes over a connection.
func NewStream(conn io.ReadWriteCloser) Stream { return Stream{conn, bufio.NewReader(conn)} }

// Send writes a message.
func (s Stream) Send(message any) error { return json.NewEncoder(s.WriteCloser).Encode(message) }

// Receive reads one.
func (s Stream) Receive(message any) error {
	var line []byte
	for more := true; more; {
		part, isPrefix, err := s.ReadLine()
		if err != nil {
			return err
		}
		line, more = append(line, part...), isPrefix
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
		_, _ = io.Copy(to, from) // However it ends, the other side learns of it by the close.
		to.Close()
	}
	go pump(a, b)
	pump(b, a)
	a.Close()
}
