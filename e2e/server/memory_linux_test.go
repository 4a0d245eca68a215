package server

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/hashicorp/yamux"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/internal/workerrpc"
)

const (
	memoryBound = 256 << 20
	groupSize   = 100
)

// clientGroup is many clients of one core. They stay connected until the test ends.
type clientGroup struct {
	*harness.Andon
	t       *testing.T
	session *harness.Session
}

func newClientGroup(t *testing.T) *clientGroup {
	t.Helper()
	a := harness.Start(t)
	return &clientGroup{Andon: a, t: t, session: a.Puppet()}
}

// each runs count clients at once, and waits for them.
func (c *clientGroup) each(count int, client func()) {
	var clients sync.WaitGroup
	for range count {
		clients.Go(client)
	}
	clients.Wait()
}

// send connects and writes. The core may close the connection at any point, so write errors are ignored.
func (c *clientGroup) send(parts ...string) net.Conn {
	// With a small receive window, the kernel buffers less of a response, so the core has to hold more of it.
	dialer := net.Dialer{Control: func(_, _ string, socket syscall.RawConn) error {
		return socket.Control(func(fd uintptr) {
			_ = syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_RCVBUF, 4<<10)
			_ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_MAXSEG, 1400)
		})
	}}
	conn, err := dialer.Dial("tcp", strings.TrimPrefix(c.URL, "http://"))
	if !assert.NoError(c.t, err) {
		conn, _ = net.Pipe()
	}
	c.t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(harness.Timeout))
	for _, part := range parts {
		_, _ = io.Copy(conn, strings.NewReader(part))
	}
	return conn
}

func (c *clientGroup) head(target string, headers ...string) string {
	headers = append(headers, "Host: localhost", "Authorization: Bearer "+c.Token, api.NonceHeader+": "+rand.Text())
	return strings.ReplaceAll(target, "{id}", c.session.ID) + " HTTP/1.1\r\n" + strings.Join(headers, "\r\n") + "\r\n\r\n"
}

// readHead reads only the status line and headers of a response. The status is zero if the core closed the connection.
func readHead(conn net.Conn) (status int, body io.Reader) {
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return 0, conn
	}
	return response.StatusCode, response.Body
}

// addLargeEvents logs messages of the largest size, for a session that never starts.
func (c *clientGroup) addLargeEvents(count int) *harness.Session {
	queued := c.Create(api.NewSession{Labels: map[string]string{"worker": "none"}})
	for i := range count {
		harness.Must(c.Client.SendMessage(c.Context(), queued.ID, fmt.Sprintf("%04d", i)+strings.Repeat(".", api.MaxText-4)))(c.t)
	}
	return queued
}

// assertBoundedAndResponsive checks the core's peak memory, and that a new client can type and stop.
func (c *clientGroup) assertBoundedAndResponsive() {
	c.t.Helper()
	c.Connect()
	c.MustRun("send", c.session.ID, "--keys", "a")
	keyboard := c.Client.Keyboard(c.session.ID)
	defer keyboard.Close()
	require.NoError(c.t, keyboard.Type(c.Context(), api.Input{Keys: "b"}))
	c.session.AwaitTyped("ab")
	c.MustRun("stop", c.session.ID)

	var peak int
	_, status, _ := strings.Cut(c.ReadFile(fmt.Sprintf("/proc/%d/status", c.Core().PID())), "VmHWM:")
	harness.Must(fmt.Sscan(status, &peak))(c.t)
	c.t.Logf("the core's peak was %d MiB", peak>>10)
	assert.Less(c.t, peak<<10, memoryBound)
}

func TestClientsThatStallMidUploadAreRefusedWithinBoundedMemory(t *testing.T) {
	c := newClientGroup(t)
	almost := strings.Repeat(" ", api.MaxBody-1)
	length := fmt.Sprint("Content-Length: ", api.MaxBody)
	uploads := [][]string{
		{c.head("POST /sessions/{id}/messages", length), almost},
		{c.head("POST /sessions/{id}/input", length), almost},
		{c.head("PUT /sessions/{id}/files/big", length), almost},
		{c.head("POST /rpc", "Transfer-Encoding: chunked"), fmt.Sprintf("%x\r\n", api.MaxBody), almost},
	}
	var started, refused atomic.Int32
	c.each(groupSize, func() {
		conn := c.send(uploads[int(started.Add(1))%len(uploads)]...)
		go func() {
			if status, body := readHead(conn); status == http.StatusServiceUnavailable {
				if answer, _ := io.ReadAll(body); codeIn(answer) == "busy" {
					refused.Add(1)
				}
			}
		}()
	})

	// The refusal's hint is to try again, which works although the others still stall.
	_, err := client.Retry(c.Context(), func() (any, error) {
		return nil, c.Client.WriteFile(c.Context(), c.session.ID, "big", []byte(almost))
	})
	assert.NoError(t, err)
	c.assertBoundedAndResponsive()
	if !t.Failed() {
		c.Await("most uploads to be refused", func() bool { return refused.Load() >= groupSize*9/10 })
	}
}

func TestUploadsThatStallOverHTTP2TakeBoundedMemory(t *testing.T) {
	a := harness.Install(t)
	cert, key := harness.WriteCertificate(a, "127.0.0.1")
	a.Restart("--tls-cert", cert, "--tls-key", key)
	c := &clientGroup{Andon: a, t: t, session: a.Puppet()}
	ctx := a.Context()
	roots := x509.NewCertPool()
	require.True(t, roots.AppendCertsFromPEM([]byte(a.ReadFile(cert))))
	target := harness.Must(a.Client.Info(ctx))(t).URL + "/api/sessions/" + c.session.ID + "/files/big"
	almost := make([]byte, api.MaxBody-1)

	c.each(groupSize, func() {
		body, upload := io.Pipe()
		t.Cleanup(func() { upload.Close() })
		request, _ := http.NewRequestWithContext(ctx, http.MethodPut, target, body) // The URL is valid.
		request.Header.Set("Authorization", "Bearer "+a.Token)
		transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, Protocols: new(http.Protocols)}
		transport.Protocols.SetHTTP2(true)
		go func() { _, _ = transport.RoundTrip(request) }() // It is refused, or lasts until the test ends.
		_, _ = upload.Write(almost)
	})

	c.assertBoundedAndResponsive()
}

func TestManyLargeRequestsAtOnceTakeBoundedMemory(t *testing.T) {
	c := newClientGroup(t)
	bodies := []string{`{"text": "` + strings.Repeat("x", api.MaxBody-20) + `"}`, `{"text": [` + strings.Repeat("{},", api.MaxValues/2-10) + `{}]}`}
	var started atomic.Int32
	c.each(groupSize, func() {
		body := bodies[started.Add(1)%2]
		status, _ := readHead(c.send(c.head("POST /sessions/{id}/messages", fmt.Sprint("Content-Length: ", len(body))), body))
		assert.Contains(t, []int{http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity, http.StatusServiceUnavailable}, status)
	})
	c.assertBoundedAndResponsive()
}

func TestKeyboardsThatStallMidMessageTakeBoundedMemory(t *testing.T) {
	c := newClientGroup(t)
	almost := bytes.Repeat([]byte(" "), api.MaxBody-1)
	ctx := c.Context()
	sockets := make(chan *websocket.Conn, groupSize)
	for range groupSize {
		socket, _ := harness.DialKeyboard(t, c.Andon, c.session, c.Token, c.URL)
		sockets <- socket
	}
	c.each(groupSize, func() {
		if message, err := (<-sockets).Writer(ctx, websocket.MessageText); assert.NoError(t, err) {
			_, _ = message.Write(almost) // The core may hang up.
		}
	})
	c.assertBoundedAndResponsive()
}

func TestClientsThatStopReadingLargeEventsTakeBoundedMemoryAndOthersMissNothing(t *testing.T) {
	const count = 12
	c := newClientGroup(t)
	queued := c.addLargeEvents(count)
	c.each(groupSize, func() {
		_, body := readHead(c.send(c.head("GET /events?type=message", "Accept: text/event-stream")))
		_, _ = io.CopyN(io.Discard, body, 100) // Wait until the core has begun to send events.
	})

	seen := 0
	for event, err := range c.Client.Subscribe(c.Context(), api.EventQuery{SessionID: queued.ID, Types: []string{"message.created"}}) {
		require.NoError(t, err)
		message, _ := event.Payload.(api.MessageCreated)
		require.Equal(t, fmt.Sprintf("%04d", seen), message.Text[:4])
		seen++
		if seen == count {
			break
		}
	}
	c.assertBoundedAndResponsive()
}

func TestClientsThatStopReadingLargeAnswersTakeBoundedMemory(t *testing.T) {
	c := newClientGroup(t)
	queued := c.addLargeEvents(6)
	for i := range 16 {
		c.WriteFile(c.session.Path(fmt.Sprint("file", i)), strings.Repeat(strings.Repeat("\x01", 999)+"\n", 120))
	}
	c.WriteFile(c.session.Path("download"), strings.Repeat("\x00", 16<<20))
	call := fmt.Sprintf(`{"jsonrpc": "2.0", "id": 1, "method": "getSnapshot", "params": {"id": %q}}`, queued.ID)
	batch := "[" + call + "," + call + "]"
	requests := []string{
		c.head("GET /events"), c.head("GET /sessions/" + queued.ID), c.head("GET /sessions/{id}/diff"), c.head("GET /sessions/{id}/files/download"),
		c.head("POST /rpc", fmt.Sprint("Content-Length: ", len(batch))) + batch,
	}
	var started atomic.Int32
	c.each(groupSize, func() {
		status, _ := readHead(c.send(requests[int(started.Add(1))%len(requests)]))
		assert.Contains(t, []int{http.StatusOK, http.StatusServiceUnavailable}, status)
	})

	page := harness.Must(client.Retry(c.Context(), func() (api.EventPage, error) { return c.Client.ReadEvents(c.Context(), api.EventQuery{}) }))(t)
	assert.True(t, page.More)
	c.assertBoundedAndResponsive()
}

func TestASnapshotHasTheLatestMessagesAndCountsTheRest(t *testing.T) {
	c := &clientGroup{Andon: harness.Start(t), t: t}
	snapshot := c.addLargeEvents(7).Snapshot()

	require.Len(t, snapshot.Messages, 4)
	assert.Equal(t, 3, snapshot.MessagesOmitted)
	assert.Equal(t, []string{"0003", "0006"}, []string{snapshot.Messages[0].Text[:4], snapshot.Messages[3].Text[:4]})
}

func TestIdleConnectionsAndUnfinishedHeadersTakeBoundedMemory(t *testing.T) {
	c := newClientGroup(t)
	var fields strings.Builder
	for i := 0; fields.Len() < 60<<10; i++ {
		fmt.Fprintf(&fields, "%x:\n", i)
	}
	for range 1000 {
		c.send()
	}
	c.each(5*groupSize, func() { c.send("GET /health HTTP/1.1\r\n", fields.String()) })

	c.assertBoundedAndResponsive()
}

func TestStreamsPastTheLimitAreRefusedAndTypingStillWorks(t *testing.T) {
	c := newClientGroup(t)
	var open, refused atomic.Int32
	for range 3 {
		c.each(groupSize, func() {
			switch status, _ := readHead(c.send(c.head("GET /sessions/{id}/stream"))); status {
			case http.StatusOK:
				open.Add(1)
			case http.StatusServiceUnavailable:
				refused.Add(1)
			}
		})
	}
	assert.Greater(t, open.Load(), int32(250))
	assert.Equal(t, 3*groupSize-open.Load(), refused.Load())
	assert.Positive(t, refused.Load())
	c.assertBoundedAndResponsive()
}

func TestAWorkerThatStallsMidMessageTakesBoundedMemory(t *testing.T) {
	c := newClientGroup(t)
	header := http.Header{"Authorization": {"Bearer " + c.NewToken("", api.WorkerRole, "").Token}, "Andon-Protocol": {workerrpc.Version}}
	ws, _, err := websocket.Dial(c.Context(), c.URL+workerrpc.Path, &websocket.DialOptions{HTTPHeader: header})
	require.NoError(t, err)
	config := yamux.DefaultConfig()
	config.LogOutput = io.Discard
	mux := harness.Must(yamux.Client(websocket.NetConn(c.Context(), ws, websocket.MessageBinary), config))(t)
	defer mux.Close()
	const length = 2 << 20
	almost := append(binary.BigEndian.AppendUint32(nil, length), make([]byte, length-1)...)

	c.each(2*groupSize, func() {
		if stream, err := mux.OpenStream(); err == nil {
			_, _ = stream.Write(almost) // The core may hang up.
		}
	})
	c.assertBoundedAndResponsive()
}
