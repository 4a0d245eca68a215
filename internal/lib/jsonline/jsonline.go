// Package jsonline is a server and a client for small protocols on unix sockets. Each connection
// carries one request, as a line of JSON, followed by any number of replies in the same form.
//
// Start reading at Serve for the server, and at Dial for the client.
package jsonline

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"time"
)

// acceptRetryInterval is the wait after a failed accept, which usually means that the process is out of file descriptors.
const acceptRetryInterval = time.Second

// Listen creates a unix socket that only its owner can connect to.
func Listen(socket string) (net.Listener, error) {
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(socket, 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

// Serve accepts connections until the listener is closed. For each one, it decodes the request, calls handle
// in a new goroutine, and closes the connection when handle returns.
// A request that is malformed, or longer than maxRequest bytes, gets no reply.
func Serve[Request any](listener net.Listener, maxRequest int64, handle func(Request, *Conn)) {
	for {
		socket, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(acceptRetryInterval)
			continue
		}
		go func() {
			conn := newConn(socket, io.LimitReader(socket, maxRequest))
			defer conn.Close()
			var request Request
			if err := conn.Receive(&request); err == nil {
				handle(request, conn)
			}
		}()
	}
}

// Dial connects to a server. When ctx ends, the connection is closed, which interrupts any Send or Receive.
func Dial(ctx context.Context, socket string) (*Conn, error) {
	connected, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return nil, err
	}
	conn := newConn(connected, connected)
	conn.unwatch = context.AfterFunc(ctx, func() { connected.Close() })
	return conn, nil
}

// Conn is either end of a connection. One goroutine may send while another receives.
type Conn struct {
	socket  net.Conn
	encoder *json.Encoder
	decoder *json.Decoder
	unwatch func() bool // stops watching the context of Dial; nil on the server's side
}

func newConn(socket net.Conn, input io.Reader) *Conn {
	encoder := json.NewEncoder(socket)
	encoder.SetEscapeHTML(false) // Escaping could push a request past the server's size limit.
	return &Conn{socket: socket, encoder: encoder, decoder: json.NewDecoder(input)}
}

// Send writes a message as one line.
func (c *Conn) Send(message any) error { return c.encoder.Encode(message) }

// Receive decodes the next message. It returns io.EOF if the other side has closed the connection.
func (c *Conn) Receive(message any) error { return c.decoder.Decode(message) }

// Close closes the connection.
func (c *Conn) Close() error {
	if c.unwatch != nil {
		c.unwatch()
	}
	return c.socket.Close()
}

// UntilClosed returns a context that ends when either side closes the connection, so that a handler can stop
// working for a client that has left. It discards all further input, so call neither Receive nor Raw afterwards.
func (c *Conn) UntilClosed() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		defer cancel()
		_, _ = io.Copy(io.Discard, c.socket) // An error also means that the connection has ended.
	}()
	return ctx
}

// Raw returns the connection as plain bytes, starting after the line of the last message that was received.
// Do not call Receive afterwards.
func (c *Conn) Raw() io.ReadWriteCloser {
	rest := bufio.NewReader(io.MultiReader(c.decoder.Buffered(), c.socket))
	_, _ = rest.ReadSlice('\n') // The decoder leaves the newline unread. If this fails, so does the caller's next read.
	return struct {
		io.Reader
		io.WriteCloser
	}{rest, c.socket}
}
