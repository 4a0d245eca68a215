package agent

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent/agentconfig"
)

// Brief is the old name of agentconfig.Config.
type Brief = agentconfig.Config

// Driver speaks one protocol. It tells its desk what the agent does, and the
// desk tells it what the operator wants. Its methods are called concurrently.
type Driver interface {
	// Prepare may add to the program's argv and environment. It comes after the repo's setup.
	Prepare(argv, env []string) (newArgv, newEnv []string, err error)
	// Run follows the started program until ctx ends or the program's output
	// does, and calls Desk.Ready on the way. An error fails the session.
	Run(ctx context.Context, program Program) error

	// Deliver hands over one message, and returns nil once the agent has it. It is
	// called only after Ready, with no dialog open, and in a turn only to steer.
	// Where it starts a turn, it calls StartTurn first, so that no message follows
	// too soon. It may wait: a cancel ends ctx.
	Deliver(ctx context.Context, message api.Delivery) error
	// Cancel asks the agent to end its turn, and does not wait for that.
	Cancel(ctx context.Context) error
	// SetModel switches models, and records ModelChanged.
	SetModel(ctx context.Context, model string) error

	// Typed is told of a human's input before the terminal gets it, which waits for it.
	Typed(input api.Input)
	// Hook answers one of the agent's hooks. ctx ends if the hook is killed.
	Hook(ctx context.Context, payload json.RawMessage) (json.RawMessage, error)
}

// Rewinder is a driver whose agent can go back to the end of an earlier turn, which it named with Desk.Mark.
type Rewinder interface {
	// Rewind is called between turns. An empty mark is the start of the conversation.
	Rewind(ctx context.Context, mark string) error
}

// What Deliver's error may wrap. Any other says that the message did not arrive.
var (
	ErrUncertain = errors.New("it may or may not have arrived")
	ErrNotNow    = errors.New("the agent can't take it yet") // nothing was sent; it stays first in line
)

// Structured gives a structured driver the methods that only a terminal needs.
type Structured struct{}

func (Structured) Typed(api.Input) {}

func (Structured) Hook(context.Context, json.RawMessage) (json.RawMessage, error) { return nil, nil }

// Program is how a driver reaches its program: by pipes, or through the terminal.
type Program struct {
	Stdin    io.Writer
	Stdout   io.Reader
	Terminal Terminal
}

// Terminal is the terminal of a terminal agent.
type Terminal interface {
	Screen(ctx context.Context) (Screen, error)
	// Paste sends text whole, in brackets if the program asked for them. It
	// refuses a line that a terminal in line mode would cut.
	Paste(ctx context.Context, text string) error
	// Write is Paste with no brackets.
	Write(ctx context.Context, text string) error
	// Press sends one named key, such as Enter.
	Press(ctx context.Context, key string) error

	// Printed gets a value soon after any output. It is for one reader.
	Printed() <-chan struct{}
	// LastOutput is zero until the program has printed something.
	LastOutput() time.Time
	// Raw reports whether the program has taken the terminal out of line mode.
	Raw() bool
	// Brackets reports whether the program has asked for bracketed paste.
	Brackets() bool
	// Unread counts the bytes of input that the program has yet to read.
	Unread() int
	// DropUnread takes them back.
	DropUnread() error
}

// Screen is a terminal's visible text.
type Screen struct {
	Rows []string
	// Faint and Inverse have the part of each row that is drawn so.
	Faint, Inverse []string

	CursorX, CursorY int
	CursorVisible    bool
}
