package acp

import (
	"context"
	"encoding/json"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/andon/andon/api"
)

// Quirks describes how one agent differs from plain ACP. Every field is optional.
//
// By default, agents run some commands and writes without asking. An agent's
// quirks must turn that off, with Prepare, SessionMeta or EnsureAsking.
type Quirks struct {
	// Prepare changes the agent's command line and environment.
	Prepare func(argv, env []string) (newArgv, newEnv []string, err error)
	// SessionMeta is sent with the request that creates or reopens a session.
	SessionMeta sdk.Meta
	// EnsureAsking runs once the session is open. It fails if the agent can't be made to ask before it acts.
	EnsureAsking func(ctx context.Context) error

	// FindsOwnLogin is true if the agent uses a saved login by itself, so that ACP's authenticate must not be called.
	FindsOwnLogin bool
	// LoginHint tells the user how to log the agent in.
	LoginHint string

	// ToolName returns the name of a tool from the first update of a call, for an agent that has no field for it.
	ToolName func(update sdk.ToolCallUpdate) string
	// TitleIsCommand is true if the title of a command's call is the whole command, when the call has no input.
	TitleIsCommand bool
	// PermissionsDescribeRules is true if a permission request describes one of the agent's own rules instead of the tool call.
	PermissionsDescribeRules bool
	// Edits returns the changes that a tool call made, from its raw output. If the result is nil, the call's own diffs are used.
	Edits func(output json.RawMessage) []api.Edit
	// UnlistedCommands are the slash commands, such as "/compact", that the agent has but does not list.
	UnlistedCommands []string

	// ReportsUsage returns true if tokens and cost reach the controller some other way, and must not be counted again from ACP.
	ReportsUsage func() bool
	// Hook answers calls of `andon hook`, as from a plugin in the agent.
	Hook func(ctx context.Context, payload json.RawMessage) (json.RawMessage, error)
	// Notifications handles the agent's own notifications, by method. They are handled in order with its session updates.
	Notifications map[string]func(params json.RawMessage) error
}
