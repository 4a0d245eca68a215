// Package mcpclient connects a test to andon mcp through the official MCP SDK.
// It is separate from harness so that only the tests that need the SDK link it.
package mcpclient

import (
	"encoding/json"
	"os/exec"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/e2e/harness"
)

// Client is a connection to one andon mcp process.
type Client struct {
	*mcp.ClientSession
	t *testing.T
	a *harness.Andon
}

func (c Client) try(tool, arguments string) (text string, failed bool) {
	c.t.Helper()
	result, err := c.CallTool(c.a.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	require.NoError(c.t, err)
	return result.Content[0].(*mcp.TextContent).Text, result.IsError
}

// Call calls a tool, requires that it succeeds, and returns its text. The arguments are JSON.
func (c Client) Call(tool, arguments string) string {
	c.t.Helper()
	text, failed := c.try(tool, arguments)
	require.False(c.t, failed, text)
	return text
}

// Refusal calls a tool, checks that it fails, and returns its text.
func (c Client) Refusal(tool, arguments string) string {
	c.t.Helper()
	text, failed := c.try(tool, arguments)
	assert.True(c.t, failed, text)
	return text
}

// Connect starts andon mcp with these extra environment variables, and connects to it.
func Connect(t *testing.T, a *harness.Andon, env ...string) Client {
	t.Helper()
	cmd := a.Command("mcp")
	cmd.Env = append(cmd.Env, env...)
	return ConnectTo(t, a, cmd)
}

// ConnectTo starts a command that serves MCP on its standard input and output, and connects to it.
func ConnectTo(t *testing.T, a *harness.Andon, cmd *exec.Cmd) Client {
	t.Helper()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(a.Context(), &mcp.CommandTransport{Command: cmd}, nil)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, session.Close()) })
	return Client{session, t, a}
}
