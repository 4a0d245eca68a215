package resumable

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/yamux"
)

// Client is the end that makes the connections: the bridge.
type Caller struct {
	*Link
	id    string // identifies the stream to the server
	known bool   // whether a handshake has succeeded before
}

// NewClient returns a client with a new stream, which the server has never seen.
func NewCaller() *Caller { return &Caller{Link: New(), id: rand.Text()} }

// Handshake prepares a new connection to carry the stream. If it fails, it closes the connection.
func (c *Caller) Greet(conn io.ReadWriteCloser, patience time.Duration) (_ *Connection, err error) {
	timer := time.AfterFunc(patience, func() { conn.Close() })
	defer timer.Stop()
	greeted := &Connection{conn: conn, reader: bufio.NewReader(conn)}
	nonce := rand.Text()
	_, err = fmt.Fprintf(conn, "\n"+hello, version, c.id, nonce, c.progress())
	var theirs int
	var isNew bool
	for echoed := ""; err == nil && echoed != nonce; {
		err = scanLine(greeted.reader, answer, &theirs, &echoed, &isNew, &greeted.peerHas)
	}
	switch {
	case err != nil:
		err = fmt.Errorf("the sandbox's guest does not answer: %w", err)
	case theirs != version:
		err = ErrVersion
	case isNew && c.known:
		err = ErrForgotten
	default:
		c.known = true
		return greeted, nil
	}
	conn.Close()
	return nil, err
}

// scanLine skips lines until one matches the format, and parses that one.
func scanLine(reader *bufio.Reader, format string, into ...any) error {
	for {
		line, err := reader.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
		if _, err := fmt.Fscanf(strings.NewReader(string(line)), format, into...); err == nil {
			return nil
		}
	}
}

// Server is the end that accepts connections: the guest. It has one stream at a time, and a new stream replaces
// the previous one.
type Host struct {
	Serve func(*Link) // called with each new stream; must not block

	mu      sync.Mutex
	id      string
	link    *Link
	carrier *Connection
	carried sync.WaitGroup
}

// Accept answers a connection's handshake, and then uses the connection for the stream in the background.
func (h *Host) Answer(conn io.ReadWriteCloser) {
	greeted := &Connection{conn: conn, reader: bufio.NewReader(conn)}
	var id, nonce string
	if scanLine(greeted.reader, hello, new(int), &id, &nonce, &greeted.peerHas) != nil {
		conn.Close()
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	isNew := id != h.id
	if h.link != nil {
		h.carrier.Close()
		if isNew {
			h.link.Close()
		}
		h.carried.Wait()
	}
	if isNew {
		h.id = id
		h.link = New()
		h.Serve(h.link)
	}
	link := h.link
	h.carrier = greeted
	h.carried.Go(func() {
		_, _ = fmt.Fprintf(conn, "\n"+answer, version, nonce, isNew, link.progress()) // If this fails, so does Run.
		_ = link.Carry(greeted)                                                       // The client reconnects.
	})
}

// ClientSession multiplexes the client's end of a stream.
func ClientSession(link *Link) *yamux.Session {
	session, _ := yamux.Client(link, yamuxConfig()) // It fails only on a bad config.
	return session
}

// ServerSession multiplexes the server's end of a stream.
func ServerSession(link *Link) *yamux.Session {
	session, _ := yamux.Server(link, yamuxConfig()) // It fails only on a bad config.
	return session
}

func yamuxConfig() *yamux.Config {
	config := yamux.DefaultConfig()
	// Turn off yamux's own timeouts. Stream detects a silent connection, and calls must survive any outage.
	config.EnableKeepAlive = false
	config.ConnectionWriteTimeout = 1000 * time.Hour
	config.StreamOpenTimeout = 0
	config.MaxStreamWindowSize = 1 << 20
	config.AcceptBacklog = 64
	config.LogOutput = io.Discard
	return config
}
