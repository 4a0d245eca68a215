package server

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
	"github.com/andon/andon/e2e/harness"
)

// change is a request that has the same idempotency key each time that it is sent.
type change struct{ nonce, method, path, body string }

func (c change) request(a *harness.Andon) *http.Request {
	request := a.Request(c.method, c.path, c.body)
	request.Header.Set(api.NonceHeader, c.nonce)
	return request
}

func (c change) send(a *harness.Andon) string {
	answer := a.Do(c.request(a))
	return fmt.Sprint(answer.Status, " ", answer.Body)
}

// sendConcurrently sends a change several times at once, and requires that all get the same successful response.
func (c change) sendConcurrently(t *testing.T, a *harness.Andon) string {
	t.Helper()
	answers := make([]string, 8)
	var senders sync.WaitGroup
	for i := range answers {
		senders.Go(func() { answers[i] = c.send(a) })
	}
	senders.Wait()
	for _, answer := range answers {
		require.Equal(t, answers[0], answer, c.path)
	}
	require.Regexp(t, `^20\d `, answers[0], c.path)
	return answers[0]
}

func TestARepeatedChangeActsOnceAndGetsTheFirstAnswer(t *testing.T) {
	a := harness.Start(t)
	answers := map[change]string{}
	do := func(method, path, body string) {
		c := change{rand.Text(), method, path, body}
		answers[c] = c.sendConcurrently(t, a)
	}
	do("POST", "/sessions", fmt.Sprintf(`{"command": [%q, "-record", %q], "env": {"A": "b"}}`, harness.PuppetPath(t), a.Path("typed")))
	s := a.Session(harness.Must(a.Client.Sessions(a.Context()))(t)[0].ID)
	path := "/sessions/" + s.ID
	s.AwaitRunning()
	s.AwaitOutput("ready")
	do("POST", path+"/messages", `{"text": "hello"}`)
	s.AwaitEvents("message.settled", 1)
	do("POST", path+"/cancel", "")
	do("POST", path+"/resize", `{"cols": 50, "rows": 10}`)
	a.Await("the interrupt", func() bool { return len(a.ReadFile(a.Path("typed"))) >= len("hello\r\x03") })
	do("POST", path+"/stop", "")
	do("POST", path+"/resume", "")
	s.AwaitRunning()
	require.NoError(t, a.Client.Resize(a.Context(), s.ID, api.Size{Cols: 60, Rows: 20}))
	repeatAll := func() {
		a.Kill()
		a.Restart()
		for c, first := range answers {
			assert.Equal(t, first, c.send(a), "%s %s", c.method, c.path)
		}
	}

	repeatAll()
	assert.Equal(t, "60", s.Tmux().Format("#{pane_width}"))
	for _, once := range []string{"session.created", "message.created", "turn.cancelled", "stop.requested", "session.resumed"} {
		assert.Len(t, harness.AllEvents(t, a, once), 1, once)
	}
	s.Stop()
	do("DELETE", path, "")
	repeatAll()

	assert.Equal(t, "hello\r\x03", a.ReadFile(a.Path("typed")))
	assert.Len(t, harness.AllEvents(t, a, "removal.requested"), 1)
	harness.AssertNothingMade(t, a)
}

func TestAnIdempotencyKeyReusedForAnotherRequestIsRefused(t *testing.T) {
	a := harness.Start(t)
	s := a.Puppet()
	path := "/sessions/" + s.ID
	other := "/sessions/" + a.Puppet().ID
	for _, pair := range [][2]change{
		{{"", "POST", "/sessions", `{"env": {"A": "1"}}`}, {"", "POST", "/sessions", `{"env": {"A": "2"}}`}},
		{{"", "POST", path + "/messages", `{"text": "a"}`}, {"", "POST", path + "/messages", `{"text": "b"}`}},
		{{"", "POST", path + "/input", `{"keys": "a"}`}, {"", "POST", path + "/input", `{"keys": "b"}`}},
		{{"", "POST", path + "/input", `{"keys": "a"}`}, {"", "POST", other + "/input", `{"keys": "a"}`}},
		{{"", "POST", path + "/resize", `{"cols": 9, "rows": 9}`}, {"", "POST", path + "/resize", `{"cols": 8, "rows": 9}`}},
		{{"", "POST", path + "/cancel", ""}, {"", "POST", path + "/stop", ""}},
		{{"", "POST", path + "/stop", ""}, {"", "POST", other + "/stop", ""}},
		{{"", "DELETE", path, ""}, {"", "DELETE", path + "?force=true", ""}},
	} {
		first := pair[0]
		second := pair[1]
		first.nonce = rand.Text()
		second.nonce = first.nonce
		require.Regexp(t, `^20\d `, first.send(a))
		assert.Regexp(t, `^409 .*"nonce_reused"`, second.send(a), "%+v", second)
	}
}

func TestInputNeedsAnIdempotencyKeyAndIsTypedOnceForEachKey(t *testing.T) {
	a := harness.Start(t)
	s := a.Puppet()
	input := change{"", "POST", "/sessions/" + s.ID + "/input", `{"keys": "once"}`}
	assert.Regexp(t, `^400 .*"nonce_required"`, input.send(a))

	input.nonce = rand.Text()
	input.sendConcurrently(t, a)

	assert.Len(t, s.Events("input"), 1)
	s.Type(".")
	s.AwaitTyped("once.")
}

func TestARefusedChangeDoesNotUseUpItsIdempotencyKey(t *testing.T) {
	a := harness.Start(t)
	s := a.Puppet()
	ctx := client.WithNonce(a.Context(), rand.Text())
	harness.AssertRefused(t, harness.ErrorOf(a.Client.Remove(ctx, s.ID, api.RemoveOptions{})), http.StatusConflict, "session_live")
	s.Stop()
	assert.NoError(t, harness.ErrorOf(a.Client.Remove(ctx, s.ID, api.RemoveOptions{})))
}
