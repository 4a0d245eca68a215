package e2e_test

import (
	"encoding/json"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

// mcpClient is the SDK's own client of an andon mcp.
type mcpClient struct {
	*mcp.ClientSession
	t *testing.T
	a *harness.Andon
}

func connectMCP(t *testing.T, a *harness.Andon, env ...string) mcpClient {
	t.Helper()
	cmd := a.Command("mcp")
	cmd.Env = append(cmd.Env, env...)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(a.Context(), &mcp.CommandTransport{Command: cmd}, nil)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, session.Close()) })
	return mcpClient{session, t, a}
}

func (c mcpClient) try(tool, arguments string) (text string, failed bool) {
	c.t.Helper()
	result, err := c.CallTool(c.a.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	require.NoError(c.t, err)
	return result.Content[0].(*mcp.TextContent).Text, result.IsError
}

func (c mcpClient) call(tool, arguments string) string {
	c.t.Helper()
	text, failed := c.try(tool, arguments)
	require.False(c.t, failed, text)
	return text
}

func (c mcpClient) refusal(tool, arguments string) string {
	c.t.Helper()
	text, failed := c.try(tool, arguments)
	assert.True(c.t, failed, text)
	return text
}

func TestMCPTakesASessionFromItsStartToItsStop(t *testing.T) {
	a := harness.Start(t)
	c := connectMCP(t, a)

	id := harness.Decode[api.Session](t, c.call("start_session", `{"agent": "shell", "prompt": "echo made > by-mcp; andon report done"}`)).ID
	named := `{"id": "` + id + `"}`

	assert.Contains(t, c.call("wait_for_session", named), `"outcome":"succeeded"`)
	assert.Contains(t, harness.Decode[api.Diff](t, c.call("get_diff", named)).Files[0].Patch, "+made")
	c.call("send_message", `{"id": "`+id+`", "text": "andon ask 'Go on?'"}`)
	awaitWaiting(a.Session(id), 1)
	assert.Regexp(t, `"outcome":"pending".*Go on\?`, c.call("wait_for_session", `{"id": "`+id+`", "timeout_seconds": 1}`))
	read := harness.Decode[api.Snapshot](t, c.call("read_session", `{"id": "`+id+`", "messages": 1}`))
	require.Len(t, read.Messages, 1)
	assert.Equal(t, "andon ask 'Go on?'", read.Messages[0].Text)
	assert.Contains(t, c.call("list_sessions", `{}`), `"cost_usd":null`)
	c.call("cancel_session", named)
	awaitWaiting(a.Session(id), 0)
	assert.Contains(t, c.call("stop_session", named), `"end_reason":"stopped"`)
	assert.Contains(t, c.call("wait_for_session", named), `"outcome":"failed"`)
	assert.Contains(t, c.refusal("read_session", `{"id": "nosuch"}`), "nosuch")
}

func TestMCPInsideASessionReachesOnlyWhatThatSessionStartedAndAnswersNothing(t *testing.T) {
	a := harness.Start(t, withStandInClaude())
	parent, token := startWithToken(a, true)
	other := a.Shell()
	c := connectMCP(t, a, "ANDON_SESSION="+parent.ID, "ANDON_URL="+a.URL, "ANDON_TOKEN="+token)

	var names []string
	for tool, err := range c.Tools(a.Context(), nil) {
		require.NoError(t, err)
		names = append(names, tool.Name)
	}
	assert.ElementsMatch(t, []string{
		"start_session", "list_sessions", "read_session", "send_message", "wait_for_session", "get_diff", "cancel_session", "stop_session",
	}, names)

	child := a.Session(harness.Decode[api.Session](t, c.call("start_session", `{"agent": "claude", "prompt": "help"}`)).ID)
	assert.Equal(t, parent.ID, child.Now().Parent)
	assert.Contains(t, c.refusal("start_session", `{"agent": "shell", "prompt": "id"}`), "asks for approvals")
	assert.Contains(t, c.refusal("start_session", `{"agent": "claude", "prompt": "help", "approvals": "auto"}`), "approvals")
	assert.Contains(t, c.refusal("stop_session", `{"id": "`+other.ID+`"}`), "only the sessions that it started")
	assert.NotContains(t, c.call("list_sessions", `{}`), other.ID)
	assert.Contains(t, c.call("stop_session", `{"id": "`+child.ID+`"}`), `"status":"ended"`)
}
