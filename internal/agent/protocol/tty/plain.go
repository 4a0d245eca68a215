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
	// idleAfter is how long a program must print nothing before its status is guessed to be idle.
	idleAfter = 2 * time.Second
	// rawModeTimeout is how long a program gets to take the terminal out of line mode.
	// After that, it is assumed to be a program that reads whole lines.
	rawModeTimeout = 500 * time.Millisecond
	// rawModeInterval is how often the mode is polled, since nothing signals a change.
	rawModeInterval = 5 * time.Millisecond
)

// plainDriver drives a shell or a plain command. It pastes each message and presses Enter.
// The status is guessed from the output, unless the program reports one.
type plainDriver struct {
	controller *agent.Controller
	terminal   agent.Terminal
	started    chan struct{} // closed once terminal is set
}

func (p *plainDriver) Prepare(argv, env []string) ([]string, []string, error) { return argv, env, nil }

func (p *plainDriver) Run(ctx context.Context, program agent.Program) error {
	p.terminal = program.Terminal
	close(p.started)
	deadline := time.Now().Add(rawModeTimeout)
	for !p.terminal.Raw() && time.Now().Before(deadline) && ctx.Err() == nil {
		time.Sleep(rawModeInterval)
	}
	if ctx.Err() != nil {
		return nil
	}
	p.controller.GuessStatus(!p.terminal.LastOutput().IsZero())
	p.controller.Ready()
	idle := time.NewTimer(idleAfter)
	for {
		select {
		case <-p.terminal.Printed():
			idle.Reset(idleAfter)
			p.controller.GuessStatus(true)
			p.controller.Progress()
		case <-idle.C:
			p.controller.GuessStatus(false)
		case <-ctx.Done():
			return nil
		}
	}
}

func (p *plainDriver) Deliver(ctx context.Context, message api.Delivery) error {
	<-p.started
	if err := p.terminal.Paste(ctx, message.Text); err != nil {
		return err
	}
	if err := p.terminal.Press(context.WithoutCancel(ctx), "Enter"); err != nil {
		return fmt.Errorf("%w: %w", agent.ErrUncertain, err)
	}
	return nil
}

func (p *plainDriver) Cancel(ctx context.Context) error {
	select {
	case <-p.started:
		return p.terminal.Press(ctx, "C-c")
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p *plainDriver) SetModel(context.Context, string) error { return errors.ErrUnsupported }

func (p *plainDriver) Typed(api.Input) {}

func (p *plainDriver) Hook(context.Context, json.RawMessage) (json.RawMessage, error) {
	return nil, nil
}
