// Package tty drives a program through its terminal.
package tty

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
)

const (
	// quietAfter is how long a program must print nothing to be guessed idle.
	quietAfter = 2 * time.Second
	// readyAnyway is how long a program gets to take the terminal out of line
	// mode, before it is taken for one that never will.
	readyAnyway = 500 * time.Millisecond
)

// Plain drives a shell or a plain command: messages are typed and entered, and
// its status is a guess unless it reports one.
type Plain struct {
	desk     *agent.Controller
	terminal agent.Terminal
	started  chan struct{}
}

// Fallback describes a terminal program that has no definition of its own: a shell, a plain command or an unknown agent.
func Fallback() agent.Definition {
	return agent.Definition{
		Protocol: api.ProtocolTerminal,
		Fallback: true,
		NewDriver: func(c *agent.Controller) agent.Driver {
			if c.Plain {
				return &Plain{desk: c, started: make(chan struct{})}
			}
			return NewCourier(c, Manners{CancelKey: "C-c"}, nil)
		},
	}
}

func (p *Plain) Prepare(argv, env []string) ([]string, []string, error) { return argv, env, nil }

func (p *Plain) Run(ctx context.Context, program agent.Program) error {
	p.terminal = program.Terminal
	close(p.started)
	// Nothing signals a change of mode, so it is polled.
	for deadline := time.Now().Add(readyAnyway); !p.terminal.Raw() && time.Now().Before(deadline) && ctx.Err() == nil; {
		time.Sleep(5 * time.Millisecond)
	}
	if ctx.Err() != nil {
		return nil
	}
	p.desk.Guess(!p.terminal.LastOutput().IsZero())
	p.desk.Ready()
	for quiet := time.NewTimer(quietAfter); ; {
		select {
		case <-p.terminal.Printed():
			quiet.Reset(quietAfter)
			p.desk.Guess(true)
			p.desk.Progress()
		case <-quiet.C:
			p.desk.Guess(false)
		case <-ctx.Done():
			return nil
		}
	}
}

func (p *Plain) Deliver(ctx context.Context, message api.Delivery) error {
	<-p.started
	if err := p.terminal.Paste(ctx, message.Text); err != nil {
		return err
	}
	if err := p.terminal.Press(context.WithoutCancel(ctx), "Enter"); err != nil {
		return fmt.Errorf("%w: %w", agent.ErrUncertain, err)
	}
	return nil
}

func (p *Plain) Cancel(ctx context.Context) error {
	select {
	case <-p.started:
		return p.terminal.Press(ctx, "C-c")
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p *Plain) SetModel(context.Context, string) error { return errors.ErrUnsupported }

func (p *Plain) Typed(api.Input) {}

func (p *Plain) Hook(context.Context, json.RawMessage) (json.RawMessage, error) { return nil, nil }
