// Package acp drives any agent that speaks the Agent Client Protocol (ACP), which is JSON-RPC over
// the agent's standard input and output. It runs in the session's holder.
//
// Agents differ in ways that the protocol leaves open, and each agent's package describes its
// differences with Quirks. Start with driver.go and quirks.go. Then turn.go shows how a prompt is sent
// and finished, and reader.go and updates.go show how the agent's output is handled.
package acp

import (
	"context"
	"encoding/json"
	"log/slog"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
)

// Fallback describes an ACP agent that has no definition of its own.
func Fallback() agent.Definition {
	return agent.Definition{
		Protocol: api.ProtocolACP,
		Fallback: true,
		NewDriver: func(c *agent.Controller) agent.Driver {
			return NewDriver(c, func(*Driver) Quirks { return Quirks{} })
		},
		// There is no api.CanBudget: ACP agents report their cost too late to stop a turn, or never.
		Capabilities: []api.Capability{api.CanChat, api.CanModel},
		AsksApproval: true,
	}
}

// Driver implements agent.Driver for ACP. Its other exported fields and methods are for an agent's Quirks.
//
// mu guards the driver and all of its parts. Exported methods take the lock, and so do methods that have a context
// or wait for the agent. Any other method expects the caller to hold the lock, unless its comment says otherwise.
type Driver struct {
	agent.Structured
	controller *agent.Controller
	quirks     Quirks

	// These are set before the controller is ready, and never change after that.
	conn      *sdk.Connection
	sessionID sdk.SessionId

	mu          sync.Mutex
	Activity    *Activity
	Permissions *Permissions
	turns       *turns
	updates     *updates
	calls       *toolCalls
	models      *models
	login       *login
	usage       *usage
	saved       *savedState
	commands    *commands
}

// NewDriver makes the driver for an ACP agent. The quirks that newQuirks returns may keep the driver, and call it later.
func NewDriver(c *agent.Controller, newQuirks func(*Driver) Quirks) *Driver {
	d := &Driver{controller: c}
	d.Activity = &Activity{d: d}
	d.Permissions = &Permissions{d: d, preapproved: map[sdk.ToolCallId]bool{}}
	d.turns = &turns{d: d}
	d.updates = &updates{d: d}
	d.calls = &toolCalls{d: d, open: map[sdk.ToolCallId]*ToolCall{}}
	d.models = &models{d: d}
	d.login = &login{d: d}
	d.usage = &usage{d: d}
	d.saved = &savedState{controller: c}
	d.commands = &commands{listed: make(chan struct{})}
	d.quirks = newQuirks(d)
	return d
}

// Prepare loads what the last run saved, and lets the agent's quirks change its command and environment.
func (d *Driver) Prepare(argv, env []string) (newArgv, newEnv []string, err error) {
	if err := d.saved.load(); err != nil {
		return nil, nil, err
	}
	if d.quirks.Prepare == nil {
		return argv, env, nil
	}
	return d.quirks.Prepare(argv, env)
}

// Run connects to the agent and opens a session. Then it waits until the agent's output or ctx ends.
func (d *Driver) Run(ctx context.Context, program agent.Program) error {
	d.conn = sdk.NewConnection(d.handleRequest, program.Stdin, reader{d}.filter(program.Stdout))
	d.conn.SetLogger(slog.New(slog.DiscardHandler)) // The holder's own output goes to the session's terminal.
	if err := d.start(ctx); err != nil {
		if d.hasExited() {
			return nil // The holder reports the agent's exit code and last output, which say more than err.
		}
		return err
	}
	d.controller.Ready()
	select {
	case <-ctx.Done():
	case <-d.conn.Done():
	}
	return nil
}

// Deliver sends a message as a prompt. If another prompt is running, Deliver
// returns once that prompt has ended and the message has been sent.
func (d *Driver) Deliver(ctx context.Context, message api.Delivery) error {
	if looksLikeCommand(message.Text) {
		d.commands.awaitList(ctx)
	}
	return d.turns.deliver(ctx, message)
}

// Cancel cancels the running prompt, if there is one.
func (d *Driver) Cancel(context.Context) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.turns.cancel()
	return nil
}

// SetModel switches to one of the models that the agent offers.
func (d *Driver) SetModel(ctx context.Context, model string) error { return d.models.set(ctx, model) }

// Hook passes a call of `andon hook` to the agent's quirks.
func (d *Driver) Hook(ctx context.Context, payload json.RawMessage) (json.RawMessage, error) {
	if d.quirks.Hook == nil {
		return nil, nil
	}
	return d.quirks.Hook(ctx, payload)
}

// SessionID returns the agent's id for the conversation. It may be called once the controller is ready.
func (d *Driver) SessionID() sdk.SessionId { return d.sessionID }

// SetMode switches the open session to one of the agent's modes.
func (d *Driver) SetMode(ctx context.Context, mode sdk.SessionModeId) error {
	return d.conn.SendRequestNoResult(ctx, sdk.AgentMethodSessionSetMode, sdk.SetSessionModeRequest{SessionId: d.sessionID, ModeId: mode})
}

// hasExited reports whether the agent's output has ended. It needs no lock.
func (d *Driver) hasExited() bool {
	select {
	case <-d.conn.Done():
		return true
	default:
		return false
	}
}

// handleRequest answers a request from the agent. Only permission requests are supported:
// the agent has its own access to files and terminals.
func (d *Driver) handleRequest(ctx context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	if method != sdk.ClientMethodSessionRequestPermission {
		return nil, sdk.NewMethodNotFound(method)
	}
	var request sdk.RequestPermissionRequest
	if err := json.Unmarshal(params, &request); err != nil {
		d.controller.Warn("refused a request for permission that can't be read: %v", err)
		return nil, sdk.NewInvalidParams(err.Error())
	}
	return sdk.RequestPermissionResponse{Outcome: d.Permissions.answer(ctx, request)}, nil
}
