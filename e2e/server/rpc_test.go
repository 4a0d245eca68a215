package server

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/creachadair/jrpc2"
	"github.com/creachadair/jrpc2/channel"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

func rpcResult[T any](t *testing.T, response harness.Response) T {
	t.Helper()
	reply := harness.Decode[harness.RPCReply](t, response.Body)
	require.Zero(t, reply.Error, response.Body)
	return harness.Decode[T](t, string(reply.Result))
}

func TestRPCOverHTTPActsOnceAndAnswersAsTheRoutesDo(t *testing.T) {
	a := harness.Start(t, harness.WithServeArgs("--no-worker"))
	create := harness.RPCCall(1, "createSession", `{"title": "by RPC"}`)
	id := rpcResult[api.Session](t, harness.PostRPC(a, "create", create)).ID
	assert.Equal(t, id, rpcResult[api.Session](t, harness.PostRPC(a, "create", create)).ID)
	s := a.Session(id)
	named := `{"id": "` + id + `"}`

	send := func(text string) string { return `{"id": "` + id + `", "text": "` + text + `"}` }
	batch := "[" + strings.Join([]string{
		harness.RPCCall(7, "sendMessage", send("again")), harness.RPCCall(8, "getSnapshot", `{"id": "nosuch"}`), harness.RPCCall(9, "sendMessage", send("again")),
		`{"jsonrpc": "2.0", "method": "sendMessage", "params": ` + send("last") + `}`,
	}, ",") + "]"
	first := harness.PostRPC(a, "batch", batch).Body
	assert.JSONEq(t, first, harness.PostRPC(a, "batch", batch).Body)
	replies := harness.Decode[[]harness.RPCReply](t, first)
	require.Len(t, replies, 3)
	assert.Equal(t, "8", string(replies[1].ID))
	assert.Equal(t, a.Do(a.Request(http.MethodGet, "/sessions/nosuch", "")).Problem(), replies[1].Error.Data)

	snapshot := rpcResult[api.Snapshot](t, harness.PostRPC(a, "", harness.RPCCall(1, "getSnapshot", named)))
	assert.Equal(t, s.Snapshot(), snapshot)
	require.Len(t, snapshot.Messages, 3)
	assert.Equal(t, "last", snapshot.Messages[2].Text)
	page := rpcResult[api.EventPage](t, harness.PostRPC(a, "", harness.RPCCall(1, "readEvents", `{"type": "message,session.created", "limit": 3}`)))
	assert.Equal(t, s.Events("message", "session.created")[:3], page.Events)
	assert.Equal(t, "operator", page.Events[0].Actor)

	assert.Equal(t, http.StatusNoContent, harness.PostRPC(a, "", `{"jsonrpc": "2.0", "method": "cancel", "params": `+named+`}`).Status)
	assert.Equal(t, api.Ended, s.Get().Status)
}

func TestABadRPCRequestGetsTheProtocolsOwnError(t *testing.T) {
	a := harness.Start(t, harness.WithServeArgs("--no-worker"))
	for body, want := range map[string]string{
		`{"jsonrpc": "2.0", "id": 1`:             "-32700 ",
		``:                                       "-32700 ",
		`[]`:                                     "-32600 ",
		`7`:                                      "-32600 ",
		`{"jsonrpc": "2.0", "method": 1}`:        "-32600 ",
		`{"id": 1, "method": "listSessions"}`:    "-32600 ",
		"[" + strings.Repeat("{},", 100) + "{}]": "-32600 too_large",
		harness.RPCCall(1, "subscribe", `{}`):    "-32601 ",
		harness.RPCCall(1, "createSession", `{"promt": "x"}`):            "-32602 bad_request",
		harness.RPCCall(1, "createSession", `{"cols": 5000}`):            "-32602 bad_request",
		harness.RPCCall(1, "createSession", `["shell"]`):                 "-32602 bad_request",
		harness.RPCCall(1, "cancel", `{}`):                               "-32602 bad_request",
		harness.RPCCall(1, "readEvents", `{"cursor": "x"}`):              "-32602 bad_cursor",
		harness.RPCCall(1, "respond", `{"id": "x", "decision": "deny"}`): "-32602 nonce_required",
		harness.RPCCall(1, "cancel", `{"id": "nosuch"}`):                 "-32000 unknown_session",
	} {
		reply := harness.Decode[harness.RPCReply](t, harness.PostRPC(a, "", body).Body)
		assert.Equal(t, want, fmt.Sprint(reply.Error.Code, " ", reply.Error.Data.Code), body)
	}
	assert.Equal(t, http.StatusRequestEntityTooLarge, harness.PostRPC(a, "", strings.Repeat(" ", api.MaxBody+1)).Status)
	request := a.Request(http.MethodPost, "/rpc", harness.RPCCall(1, "createSession", `{}`))
	request.Header.Del("Authorization")
	assert.Equal(t, http.StatusUnauthorized, a.Do(request).Status)
	assert.Empty(t, a.MustRun("ls", "-q"))
}

func TestRPCOverStdioFollowsTheLogThroughARestartUntilUnsubscribed(t *testing.T) {
	a := harness.Start(t, harness.WithServeArgs("--no-worker"))
	cmd := a.Command("rpc")
	in, err := cmd.StdinPipe()
	require.NoError(t, err)
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	type notification struct {
		Subscription string
		Event        api.Event
	}
	pushed := make(chan notification, 100)
	rpc := jrpc2.NewClient(channel.LSP(out, in), &jrpc2.ClientOptions{OnNotify: func(request *jrpc2.Request) {
		var n notification
		assert.NoError(t, request.UnmarshalParams(&n))
		pushed <- n
	}})
	defer func() {
		rpc.Close()
		assert.NoError(t, cmd.Wait())
	}()
	ctx := a.Context()
	call := func(method, params string, result any) {
		require.NoError(t, rpc.CallResult(ctx, method, json.RawMessage(params), result))
	}
	next := func() string {
		select {
		case n := <-pushed:
			return fmt.Sprintf("%s %s", n.Subscription, n.Event.Payload.(api.SessionCreated).Title)
		case <-ctx.Done():
			return "nothing"
		}
	}
	var first, second notification
	var session api.Session

	call("createSession", `{"title": "before"}`, &session)
	call("subscribe", `{"type": "session.created"}`, &first)
	assert.Equal(t, first.Subscription+" before", next())
	a.Kill()
	a.Restart()
	a.Create(api.NewSession{Title: "after"})
	assert.Equal(t, first.Subscription+" after", next())

	call("unsubscribe", `{"subscription": "`+first.Subscription+`"}`, &first)
	call("subscribe", `{"type": "session.created", "cursor": "`+a.Session(session.ID).Snapshot().Cursor+`"}`, &second)
	for _, title := range []string{"one", "two"} {
		call("createSession", `{"title": "`+title+`"}`, &session)
		assert.Equal(t, second.Subscription+" "+title, next())
	}
	_, err = rpc.Call(ctx, "subscribe", json.RawMessage(`{"id": "nosuch"}`))
	assert.ErrorContains(t, err, "nosuch")
}

func TestRPCOverStdioAnswersAllThatWasPipedIn(t *testing.T) {
	a := harness.Start(t, harness.WithServeArgs("--no-worker"))
	var input strings.Builder
	for _, message := range []string{"not JSON", strings.Repeat(" ", api.MaxBody+1), harness.RPCCall(1, "createSession", `{"title": "ü"}`)} {
		fmt.Fprintf(&input, "Content-Length: %d\r\n\r\n%s", len(message), message)
	}

	result := harness.RunWithInput(a, input.String(), "rpc")

	assert.Zero(t, result.Code, result.Stderr)
	assert.Regexp(t, `(?s)-32700.*too_large.*"title":"ü"`, result.Stdout)
	harness.AssertFails(t, harness.RunWithInput(a, harness.RPCCall(1, "listSessions", "{}")+"\n", "rpc"), 1, "Content-Length")
	harness.AssertFails(t, harness.RunWithInput(a, "Content-Length: 9\r\n\r\n{}", "rpc"), 1, "2 of its 9 bytes")
}
