// Package acp drives any agent that speaks the Agent Client Protocol.
package acp

import (
	"context"
	"encoding/json"
	"log/slog"
	"sync"
	"sync/atomic"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
)

type driver struct {
	agent.Structured
	desk *agent.Controller

	// These are set before the desk is ready, and never again.
	authMethods []authMethod
	conn        *sdk.Connection
	session     sdk.SessionId

	plugged atomic.Bool // OpenCode has loaded our plugin

	mu      sync.Mutex
	memory  memory
	live    bool    // a prompt has been sent, so what comes is no replay
	prompt  *prompt // nil outside a turn
	calls   map[sdk.ToolCallId]*call
	cleared map[sdk.ToolCallId]bool // the calls that the plugin got leave for
	models  models
	chosen  bool // the session has its first model

	activity activity
	commands commands
	lastEnd  turnEnd // of the turn before this one

	messageID sdk.MessageId // of the last chunk
}

// Fallback describes an ACP agent that has no definition of its own.
func Fallback() agent.Definition {
	return agent.Definition{
		Protocol:  api.ProtocolACP,
		Fallback:  true,
		NewDriver: New,
		// There is no api.CanBudget: ACP agents report their cost too late to stop a turn, or never.
		Capabilities: []api.Capability{api.CanChat, api.CanModel},
		AsksApproval: true,
	}
}

// New makes the driver.
func New(d *agent.Controller) agent.Driver {
	return &driver{
		desk: d, calls: map[sdk.ToolCallId]*call{}, cleared: map[sdk.ToolCallId]bool{},
		commands: commands{listed: make(chan struct{})},
	}
}

func (d *driver) Run(ctx context.Context, program agent.Program) error {
	d.conn = sdk.NewConnection(d.answer, program.Stdin, d.sift(program.Stdout))
	d.conn.SetLogger(slog.New(slog.DiscardHandler)) // Our own output is the session's terminal.
	if err := d.open(ctx); err != nil {
		if d.gone() {
			return nil // Its exit code and last words say more.
		}
		return err
	}
	d.desk.Ready()
	select {
	case <-ctx.Done():
	case <-d.conn.Done():
	}
	return nil
}

func (d *driver) gone() bool {
	select {
	case <-d.conn.Done():
		return true
	default:
		return false
	}
}

// answer serves the agent's requests. We offer it no files and no terminals: it has its own.
func (d *driver) answer(ctx context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	if method != sdk.ClientMethodSessionRequestPermission {
		return nil, sdk.NewMethodNotFound(method)
	}
	var request sdk.RequestPermissionRequest
	if err := json.Unmarshal(params, &request); err != nil {
		d.desk.Warn("refused a request for permission that can't be read: %v", err)
		return nil, sdk.NewInvalidParams(err.Error())
	}
	return sdk.RequestPermissionResponse{Outcome: d.permit(ctx, request)}, nil
}
