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
type Client struct {
	*Stream
	id    string // identifies the stream to the server
	known bool   // whether a handshake has succeeded before
}

// NewClient returns a client with a new stream, which the server has never seen.
func NewClient() *Client { return &Client{Stream: New(), id: rand.Text()} }

// Handshake prepares a new connection to carry the stream. If it fails, it closes the connection.
func (c *Client) Handshake(conn io.ReadWriteCloser, timeout time.Duration) (_ *Connection, err error) {
	timer := time.AfterFunc(timeout, func() { conn.Close() })
	defer timer.Stop()
	connection := &Connection{conn: conn, reader: bufio.NewReader(conn)}
	token := rand.Text()
	_, err = fmt.Fprintf(conn, "\n"+helloFormat, version, c.id, token, c.receivedBytes())
	var theirs int
	var isNew bool
	for echoed := ""; err == nil && echoed != token; {
		err = scanLine(connection.reader, answerFormat, &theirs, &echoed, &isNew, &connection.peerReceived)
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
		return connection, nil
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
type Server struct {
	Serve func(*Stream) // called with each new stream; must not block

	mu      sync.Mutex
	id      string
	stream  *Stream
	conn    *Connection
	running sync.WaitGroup
}

// Accept answers a connection's handshake, and then uses the connection for the stream in the background.
func (s *Server) Accept(conn io.ReadWriteCloser) {
	connection := &Connection{conn: conn, reader: bufio.NewReader(conn)}
	var id, token string
	if scanLine(connection.reader, helloFormat, new(int), &id, &token, &connection.peerReceived) != nil {
		conn.Close()
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	isNew := id != s.id
	if s.stream != nil {
		s.conn.Close()
		if isNew {
			s.stream.Close()
		}
		s.running.Wait()
	}
	if isNew {
		s.id = id
		s.stream = New()
		s.Serve(s.stream)
	}
	stream := s.stream
	s.conn = connection
	s.running.Go(func() {
		_, _ = fmt.Fprintf(conn, "\n"+answerFormat, version, token, isNew, stream.receivedBytes()) // If this fails, so does Run.
		_ = stream.Run(connection)                                                                 // The client reconnects.
	})
}

// ClientSession multiplexes the client's end of a stream.
func ClientSession(stream *Stream) *yamux.Session {
	session, _ := yamux.Client(stream, yamuxConfig()) // It fails only on a bad config.
	return session
}

// ServerSession multiplexes the server's end of a stream.
func ServerSession(stream *Stream) *yamux.Session {
	session, _ := yamux.Server(stream, yamuxConfig()) // It fails only on a bad config.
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
