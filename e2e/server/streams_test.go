package server

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

func TestEachEventComesOnceAndInOrderThroughACutAndACrash(t *testing.T) {
	a := harness.Start(t, harness.WithServeArgs("--no-worker"))
	s := a.Create(api.NewSession{})
	ctx := a.Context()
	var stream *bufio.Reader
	var body io.Closer
	var lastID string
	connect := func() {
		request := harness.StreamRequest(a, "/events?type=message.created")
		request.Header.Set("Last-Event-ID", lastID)
		response := a.Open(request)
		stream = bufio.NewReader(response.Body)
		body = response.Body
	}
	connect()
	for first := 1; first <= 1000; first += 100 {
		for n := first; n < first+100; n++ {
			harness.Must(a.Client.SendMessage(ctx, s.ID, fmt.Sprint(n)))(t)
		}
		switch first {
		case 301:
			require.NoError(t, body.Close())
			connect()
		case 601:
			a.Kill()
			a.Restart()
			connect()
		}
		for n := first; n < first+100; n++ {
			lastID = harness.NextLine(t, stream, "id:")
			message, _ := harness.Decode[api.Event](t, harness.NextLine(t, stream, "data:")).Payload.(api.MessageCreated)
			require.Equal(t, fmt.Sprint(n), message.Text)
		}
	}
}

func TestACursorOfAWipedStoreIsGone(t *testing.T) {
	a := harness.Start(t, harness.WithServeArgs("--no-worker"))
	cursor := a.Create(api.NewSession{}).Snapshot().Cursor
	a.Interrupt()
	require.NoError(t, os.RemoveAll(a.Data))
	a.Restart()
	a.Create(api.NewSession{Prompt: "a longer log"})

	for _, request := range []*http.Request{a.Request("GET", "/events?cursor="+cursor, ""), harness.StreamRequest(a, "/events?cursor="+cursor)} {
		answer := a.Do(request)
		assert.Equal(t, http.StatusGone, answer.Status)
		assert.Equal(t, "cursor_gone", answer.Problem().Code)
	}
}

func TestTheLogIsSearchedByTypeAndText(t *testing.T) {
	a := harness.Start(t, harness.WithServeArgs("--no-worker"))
	s := a.Create(api.NewSession{})
	texts := []string{"100% Ärger", `say "a_b" <now> \n`, "a-b 1000"}
	for _, text := range texts {
		harness.Must(a.Client.SendMessage(a.Context(), s.ID, text))(t)
	}
	search := func(query api.EventQuery) (found []string) {
		query.Types = []string{"message"}
		for _, event := range harness.Must(a.Client.ReadEvents(a.Context(), query))(t).Events {
			message, _ := event.Payload.(api.MessageCreated)
			found = append(found, message.Text)
		}
		return found
	}

	assert.Equal(t, texts, search(api.EventQuery{}))
	assert.Equal(t, texts[2:], search(api.EventQuery{Reverse: true, Limit: 1}))
	for text, index := range map[string]int{"100%": 0, "äRGER": 0, "a_b": 1, `"a_b" <now> \`: 1} {
		assert.Equal(t, texts[index:index+1], search(api.EventQuery{Text: text}), text)
	}
	assert.Empty(t, search(api.EventQuery{Text: "' OR 1=1 --"}))
}

func TestAQuietStreamSendsHeartbeatsAndAsksNotToBeBuffered(t *testing.T) {
	a := harness.Start(t, harness.WithServeArgs("--no-worker"))
	response := a.Open(harness.StreamRequest(a, "/events"))
	stream := bufio.NewReader(response.Body)
	assert.Equal(t, "no", response.Header.Get("X-Accel-Buffering"))

	harness.NextLine(t, stream, ":")
	harness.NextLine(t, stream, ":")
	a.Create(api.NewSession{})

	assert.Equal(t, "session.created", harness.NextLine(t, stream, "event:"))
}

func TestAHEADRequestForAStreamEndsAndFreesItsConnection(t *testing.T) {
	a := harness.Start(t, harness.WithServeArgs("--no-worker"))
	terminal := "/sessions/" + a.Create(api.NewSession{}).ID + "/stream"
	oneConnection := &http.Client{Transport: &http.Transport{MaxConnsPerHost: 1}}
	defer oneConnection.CloseIdleConnections()

	for _, path := range []string{"/events", terminal, "/events"} {
		request := harness.StreamRequest(a, path)
		request.Method = http.MethodHead
		response, err := oneConnection.Do(request)
		require.NoError(t, err, path)
		require.NoError(t, response.Body.Close())
		assert.Equal(t, "text/event-stream", response.Header.Get("Content-Type"), path)
	}
}

func TestOneConnectionCarriesTheLogAndATerminal(t *testing.T) {
	a := harness.Start(t)
	s := a.Puppet("-echo")
	stream := bufio.NewReader(a.Open(harness.StreamRequest(a, "/events?terminal="+s.ID)).Body)
	harness.NextLine(t, stream, "event: terminal.snapshot")

	s.Type("a")
	harness.NextLine(t, stream, "event: terminal.output")
	assert.Equal(t, "a", string(harness.Decode[api.Output](t, harness.NextLine(t, stream, "data:")).Data))

	s.Stop()
	harness.NextLine(t, stream, "event: terminal.exit")
	harness.Must(a.Client.Remove(a.Context(), s.ID, api.RemoveOptions{}))(t)
	harness.NextLine(t, stream, "event: session.removed")
}

func TestOneViewerMissesNothingWhileOthersComeAndGo(t *testing.T) {
	a := harness.Start(t)
	s := a.Puppet("-wait", "-lines", "1000000", "-pace", "1ms")
	steady := s.Watch()
	s.Type("go")
	steady.AwaitText("line 1\r\n")

	for range 100 {
		s.Watch().Close()
	}
	assert.Equal(t, "1", s.Tmux().Format("#{session_attached}"), "viewers share one channel")
	s.Stop()

	harness.Must(steady.AwaitEnd())(t)
	var output []byte
	for _, frame := range steady.Frames() {
		if frame, ok := frame.(api.Output); ok {
			output = append(output, frame.Data...)
		}
	}
	assert.Equal(t, harness.NumberedLines("line %d", 1, strings.Count(string(output), "\n")), string(output))
	assert.Equal(t, s.Output(), "ready\r\n"+string(output))
	harness.AssertNoChildrenOrSockets(t, a)
}

// stalledViewers opens connections to a session's stream and never reads them. Every second one also closes
// its sending side. It returns the others.
func stalledViewers(t *testing.T, a *harness.Andon, s *harness.Session, count int) (stalled []net.Conn) {
	t.Helper()
	for i := range count {
		request := harness.StreamRequest(a, "/sessions/"+s.ID+"/stream")
		conn := harness.Must(net.DialTCP("tcp", nil, harness.Must(net.ResolveTCPAddr("tcp", request.Host))(t)))(t)
		t.Cleanup(func() { conn.Close() })
		require.NoError(t, request.Write(conn))
		if i%2 == 1 {
			require.NoError(t, conn.CloseWrite())
		} else {
			stalled = append(stalled, conn)
		}
	}
	return stalled
}

// watchFlood tells a waiting puppet to start its flood, and returns the number of bytes of it that one viewer receives.
func watchFlood(ctx context.Context, t *testing.T, a *harness.Andon, s *harness.Session) (size int) {
	t.Helper()
	var tail []byte
	started := false
	for frame, err := range a.Client.Stream(ctx, s.ID) {
		require.NoError(t, err)
		switch frame := frame.(type) {
		case api.Screen:
			require.False(t, started, "the healthy viewer fell behind after %d bytes", size)
			started = true
			s.Type("go")
		case api.Output:
			size += len(frame.Data)
			tail = slices.Concat(tail[max(0, len(tail)-10):], frame.Data)
		}
		if strings.HasSuffix(string(tail), "done\r\n") {
			break
		}
	}
	return size - len("done\r\n")
}

func TestStalledViewersDoNotHoldUpAHealthyOne(t *testing.T) {
	const flood = 16 << 20
	a := harness.Start(t)
	s := a.Puppet("-wait", "-flood", fmt.Sprint(flood))
	stalledViewers(t, a, s, 10)
	assert.Equal(t, flood, watchFlood(a.Context(), t, a, s))
}
