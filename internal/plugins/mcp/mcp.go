// Package mcp lets an agent start and watch sessions, as MCP tools. None of
// them answers an escalation or loosens a session's approvals, whatever the token.
package mcp

import (
	"context"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
)

// maxLine has room for the longest message, of which JSON can take six bytes for one.
const maxLine = 8 * api.MaxText

const instructions = "Andon runs coding agents, each in a git worktree of its own. Start a session, wait for it, " +
	"then read its messages and its diff. A human answers its approvals and questions; you can't."

// Serve speaks MCP on stdin and stdout until the client goes. repo is where the operator's sessions start by default.
func Serve(ctx context.Context, core *client.Client, version, repo string) error {
	server := sdk.NewServer(&sdk.Implementation{Name: "andon", Version: version}, &sdk.ServerOptions{Instructions: instructions})
	t := tools{core, repo}
	const reads, changes = true, false
	add(server, changes, t.start, "start_session", "Start an agent on a prompt, in a new git worktree. Follow it with wait_for_session.")
	add(server, reads, t.list, "list_sessions", "List the sessions that you may see, oldest first.")
	add(server, reads, t.read, "read_session", "Read a session's status and its latest messages.")
	add(server, changes, t.send, "send_message", "Send a message to a session. It waits for the current turn to end, unless it steers.")
	add(server, reads, t.wait, "wait_for_session", "Wait until a session's work is finished or has failed. If the outcome is pending, call it again.")
	add(server, reads, t.diff, "get_diff", "Read all of a session's work as patches, committed or not.")
	add(server, changes, t.cancel, "cancel_session", "Interrupt a session's turn, and drop its queued messages. The session goes on.")
	add(server, changes, t.stop, "stop_session", "End a session and all its processes. Its worktree and branch stay.")
	return server.Run(ctx, &sdk.StdioTransport{MaxLineLength: maxLine})
}

func add[In, Out any](server *sdk.Server, readOnly bool, call func(context.Context, In) (Out, error), name, description string) {
	tool := &sdk.Tool{Name: name, Description: description, Annotations: &sdk.ToolAnnotations{ReadOnlyHint: readOnly}}
	sdk.AddTool(server, tool, func(ctx context.Context, _ *sdk.CallToolRequest, in In) (*sdk.CallToolResult, Out, error) {
		out, err := call(ctx, in)
		return nil, out, err
	})
}
