// Package mcp is the plugin that lets an agent start and watch sessions through MCP tools. It runs
// in `andon mcp`, and uses only the public API. Start with Serve, which lists the tools.
//
// No tool answers an approval, a question or an alert, or lets a session run more without approval. That is true
// even if the token would allow it.
package mcp

import (
	"context"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
)

// maxLineLength has room for the longest message, even if JSON escapes each of its bytes as six.
const maxLineLength = 8 * api.MaxText

// access says whether a tool changes anything.
type access int

const (
	readOnly access = iota
	readWrite
)

const instructions = "Andon runs coding agents, each in a git worktree of its own. Start a session, wait for it, " +
	"then read its messages and its diff. A human answers its approvals and questions; you can't."

// Serve speaks MCP on stdin and stdout until the MCP client disconnects.
// repo is the default repo for new sessions, unless the token is an agent's.
func Serve(ctx context.Context, core *client.Client, version, repo string) error {
	server := sdk.NewServer(&sdk.Implementation{Name: "andon", Version: version}, &sdk.ServerOptions{Instructions: instructions})
	t := tools{core: core, defaultRepo: repo}
	addTool(server, readWrite, t.start, "start_session", "Start an agent on a prompt, in a new git worktree. Follow it with wait_for_session.")
	addTool(server, readOnly, t.list, "list_sessions", "List the sessions that you may see, oldest first.")
	addTool(server, readOnly, t.read, "read_session", "Read a session's status and its latest messages.")
	addTool(server, readWrite, t.send, "send_message", "Send a message to a session. It waits for the current turn to end, unless it steers.")
	addTool(server, readOnly, t.wait, "wait_for_session", "Wait until a session's work is finished or has failed. If the outcome is pending, call it again.")
	addTool(server, readOnly, t.diff, "get_diff", "Read all of a session's work as patches, committed or not.")
	addTool(server, readWrite, t.cancel, "cancel_session", "Interrupt a session's turn, and drop its queued messages. The session goes on.")
	addTool(server, readWrite, t.stop, "stop_session", "End a session and all its processes. Its worktree and branch stay.")
	return server.Run(ctx, &sdk.StdioTransport{MaxLineLength: maxLineLength})
}

func addTool[In, Out any](server *sdk.Server, toolAccess access, call func(context.Context, In) (Out, error), name, description string) {
	tool := &sdk.Tool{Name: name, Description: description, Annotations: &sdk.ToolAnnotations{ReadOnlyHint: toolAccess == readOnly}}
	sdk.AddTool(server, tool, func(ctx context.Context, _ *sdk.CallToolRequest, in In) (*sdk.CallToolResult, Out, error) {
		out, err := call(ctx, in)
		return nil, out, err
	})
}
