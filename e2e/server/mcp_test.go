package server

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/mcpclient"
)

func TestMCPTakesASessionFromItsStartToItsStop(t *testing.T) {
	a := harness.Start(t)
	c := mcpclient.Connect(t, a)

	id := harness.Decode[api.Session](t, c.Call("start_session", `{"agent": "shell", "prompt": "echo made > by-mcp; andon report done"}`)).ID
	named := `{"id": "` + id + `"}`

	assert.Contains(t, c.Call("wait_for_session", named), `"outcome":"succeeded"`)
	assert.Contains(t, harness.Decode[api.Diff](t, c.Call("get_diff", named)).Files[0].Patch, "+made")
	c.Call("send_message", `{"id": "`+id+`", "text": "andon ask 'Go on?'"}`)
	harness.AwaitWaiting(a.Session(id), 1)
	assert.Regexp(t, `"outcome":"pending".*Go on\?`, c.Call("wait_for_session", `{"id": "`+id+`", "timeout_seconds": 1}`))
	read := harness.Decode[api.Snapshot](t, c.Call("read_session", `{"id": "`+id+`", "messages": 1}`))
	require.Len(t, read.Messages, 1)
	assert.Equal(t, "andon ask 'Go on?'", read.Messages[0].Text)
	assert.Contains(t, c.Call("list_sessions", `{}`), `"cost_usd":null`)
	c.Call("cancel_session", named)
	harness.AwaitWaiting(a.Session(id), 0)
	assert.Contains(t, c.Call("stop_session", named), `"end_reason":"stopped"`)
	assert.Contains(t, c.Call("wait_for_session", named), `"outcome":"failed"`)
	assert.Contains(t, c.Refusal("read_session", `{"id": "nosuch"}`), "nosuch")
}

func TestMCPInsideASessionReachesOnlyWhatThatSessionStartedAndAnswersNothing(t *testing.T) {
	a := harness.Start(t, harness.WithClaudeStandIn())
	parent, token := harness.StartWithToken(a, true)
	other := a.Shell()
	c := mcpclient.Connect(t, a, "ANDON_SESSION="+parent.ID, "ANDON_URL="+a.URL, "ANDON_TOKEN="+token)

	var names []string
	for tool, err := range c.Tools(a.Context(), nil) {
		require.NoError(t, err)
		names = append(names, tool.Name)
	}
	assert.ElementsMatch(t, []string{
		"start_session", "list_sessions", "read_session", "send_message", "wait_for_session", "get_diff", "cancel_session", "stop_session",
	}, names)

	child := a.Session(harness.Decode[api.Session](t, c.Call("start_session", `{"agent": "claude", "prompt": "help"}`)).ID)
	assert.Equal(t, parent.ID, child.Get().Parent)
	assert.Contains(t, c.Refusal("start_session", `{"agent": "shell", "prompt": "id"}`), "asks for approvals")
	assert.Contains(t, c.Refusal("start_session", `{"agent": "claude", "prompt": "help", "approvals": "auto"}`), "approvals")
	assert.Contains(t, c.Refusal("stop_session", `{"id": "`+other.ID+`"}`), "only the sessions that it started")
	assert.NotContains(t, c.Call("list_sessions", `{}`), other.ID)
	assert.Contains(t, c.Call("stop_session", `{"id": "`+child.ID+`"}`), `"status":"ended"`)
}
