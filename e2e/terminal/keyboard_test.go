package terminal

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
	"github.com/andon/andon/e2e/harness"
)

func TestAKeyboardTypesOnceForEachIdempotencyKeyAndIsAuditedLikeARequest(t *testing.T) {
	a := harness.Start(t)
	s := a.Puppet()
	socket, _ := harness.DialKeyboard(t, a, s, a.Token, a.URL)
	for _, step := range [][2]string{
		{"1 literal a", ""},
		{"1 literal a", ""},
		{"1 literal b", "nonce_reused"},
		{" literal b", "bad_request"},
		{"2 b", "bad_request"},
		{"2 literal \xff", "bad_request"},
		{"2 keys Entr", "unknown_key"},
		{"2 keys Tab Space", ""},
	} {
		var answer struct{ Problem struct{ Code string } }
		require.NoError(t, socket.Write(a.Context(), websocket.MessageText, []byte(step[0])))
		require.NoError(t, wsjson.Read(a.Context(), socket, &answer))
		assert.Equal(t, step[1], answer.Problem.Code, step[0])
	}
	require.NoError(t, a.Client.Input(client.WithNonce(a.Context(), "1"), s.ID, api.Input{Keys: "a"}), "a request repeats a keystroke")
	s.Type("z")
	s.AwaitTyped("a\t z")
	audits := s.Events("input.sent")
	require.Len(t, audits, 3)
	assert.Equal(t, audits[2].Actor, audits[0].Actor)

	_ = socket.Write(a.Context(), websocket.MessageText, []byte(strings.Repeat(" ", api.MaxBody+1))) // It may be cut off halfway.
	_, _, err := socket.Read(a.Context())
	assert.Error(t, err, "a message over the limit")
}

func TestAKeyboardNeedsAnOperatorAndTheCoresOriginAndClosesWhenItsTokenIsRevoked(t *testing.T) {
	a := harness.Start(t)
	s := a.Puppet()
	operator := a.NewToken("typist", api.OperatorRole, "")
	for _, refused := range []struct {
		token, origin string
		status        int
	}{
		{"wrong", a.URL, http.StatusUnauthorized},
		{a.NewToken("onlooker", api.ViewerRole, "").Token, a.URL, http.StatusForbidden},
		{a.NewToken("outsider", api.OperatorRole, "other").Token, a.URL, http.StatusNotFound},
		{operator.Token, "http://localhost:3000", http.StatusForbidden},
	} {
		_, status := harness.DialKeyboard(t, a, s, refused.token, refused.origin)
		assert.Equal(t, refused.status, status)
	}

	socket, status := harness.DialKeyboard(t, a, s, operator.Token, a.URL)
	require.Equal(t, http.StatusSwitchingProtocols, status)
	harness.Must(a.Client.RevokeToken(a.Context(), operator.ID))(t)
	ctx := a.Context()
	_, _, err := socket.Read(ctx)
	require.Error(t, err)
	assert.NoError(t, ctx.Err(), "the core closed the connection before the timeout")
}

func TestTheGoKeyboardTypesThroughAProxyWithOrWithoutWebSockets(t *testing.T) {
	a := harness.Start(t)
	for _, passes := range []bool{true, false} {
		s := a.Puppet()
		proxy := httputil.NewSingleHostReverseProxy(harness.Must(url.Parse(a.URL))(t))
		var requests atomic.Int64
		front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			if !passes {
				r.Header.Del("Upgrade")
			}
			proxy.ServeHTTP(w, r)
		}))
		keys := client.New(front.URL, a.Token).Keyboard(s.ID)
		for _, key := range "abc" {
			require.NoError(t, keys.Type(a.Context(), api.Input{Keys: string(key)}))
		}
		s.AwaitTyped("abc")
		assert.Equal(t, map[bool]int64{true: 1, false: 4}[passes], requests.Load())
		keys.Close()
		front.Close()
	}
}
