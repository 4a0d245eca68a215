package agent

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/andon/andon/api"
)

// Driver speaks one agent's protocol. It reports what the agent does to the Controller,
// and the Controller calls it with what the user wants. Its methods are called concurrently.
type Driver interface {
	// Prepare returns the program's argv and environment, with anything that the driver adds.
	// It is called after the repo's setup has run.
	Prepare(argv, env []string) (newArgv, newEnv []string, err error)
	// Run reads from the started program until ctx ends or the program's output ends. It calls
	// Controller.Ready once the program can take messages. An error fails the session.
	Run(ctx context.Context, program Program) error

	// Deliver sends one message, and returns nil once the agent has it. It may block; a cancel ends ctx. It is called
	// only when the agent is ready and no dialog is open. While the agent is replying, it is called only for a
	// steering message, which is one that joins the running turn. If the message starts a turn, Deliver must start the
	// controller's Turn before it returns, or the next message would follow too soon.
	Deliver(ctx context.Context, message api.Delivery) error
	// Cancel asks the agent to end its turn. It does not wait for the turn to end.
	Cancel(ctx context.Context) error
	// SetModel switches models, and records api.ModelChanged.
	SetModel(ctx context.Context, model string) error

	// Typed is called with a human's input. The terminal gets that input only after Typed returns.
	Typed(input api.Input)
	// Hook answers a call of `andon hook` by the agent. ctx ends if that process is killed.
	Hook(ctx context.Context, payload json.RawMessage) (json.RawMessage, error)
}

// Rewinder is a driver whose agent can go back to the end of an earlier turn. That point is
// identified by a history mark: the agent's own id for it, which the driver passed to Turn.SetMark.
type Rewinder interface {
	// Rewind is called between turns. An empty history mark means the start of the conversation.
	Rewind(ctx context.Context, historyMark string) error
}

// Deliver's error may wrap one of these. Any other error means that the message did not arrive.
var (
	ErrUncertain = errors.New("it may or may not have arrived")
	ErrNotNow    = errors.New("the agent can't take it yet") // nothing was sent, and the message stays first in the queue
)

// Structured can be embedded in the driver of a structured agent, which is one that is driven
// over pipes instead of a terminal. It provides empty Typed and Hook methods.
type Structured struct{}

// Typed ignores the input, which goes to a shell and not to the agent.
func (Structured) Typed(api.Input) {}

// Hook returns an empty answer.
func (Structured) Hook(context.Context, json.RawMessage) (json.RawMessage, error) { return nil, nil }

// Program is how a driver reaches its program. For a structured agent, Stdin
// and Stdout are set. For any other program, Terminal is set.
type Program struct {
	Stdin    io.Writer
	Stdout   io.Reader
	Terminal Terminal
}

// Terminal is the terminal in which an agent runs.
type Terminal interface {
	// Screen returns what the terminal shows now.
	Screen(ctx context.Context) (Screen, error)
	// Paste sends text in one piece, as a bracketed paste if the program asked for that.
	// It fails for a line that is too long for a terminal in line mode.
	Paste(ctx context.Context, text string) error
	// Write is like Paste, but never adds the escape sequences of a bracketed paste.
	Write(ctx context.Context, text string) error
	// Press sends one named key, such as Enter.
	Press(ctx context.Context, key string) error

	// Printed returns a channel that receives a value soon after any output. It supports one reader.
	Printed() <-chan struct{}
	// LastOutput returns when the program last printed. It is zero until the first output.
	LastOutput() time.Time
	// Raw reports whether the program has taken the terminal out of line mode.
	Raw() bool
	// Brackets reports whether the program has asked for bracketed paste.
	Brackets() bool
	// Unread returns the number of bytes of input that the program has not read yet.
	Unread() int
	// DropUnread discards the input that the program has not read yet.
	DropUnread() error
}

// Screen is a terminal's visible text.
type Screen struct {
	Rows []string
	// Faint and Inverse hold, for each row, the text that is drawn in that style.
	Faint, Inverse []string

	CursorX, CursorY int
	CursorVisible    bool
}
