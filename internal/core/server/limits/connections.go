package limits

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/andon/andon/internal/lib/memory"
)

const (
	maxHeaderBytes = 64 << 10
	// connectionCost is the memory that a connection takes while none of its requests is being handled.
	connectionCost = 32 << 10
	// ordinaryHeaderBytes is how many received bytes that cost includes. It is enough for a TLS handshake and normal headers.
	ordinaryHeaderBytes = 4 << 10
	// headerGrowth is how much memory one byte of headers can take once parsed, if the fields are tiny.
	headerGrowth = 24
)

// idleConnections limits the connections that have no request in a handler. Their clients may
// have sent nothing, or half of the headers, or a request whose response they do not read.
var idleConnections = memory.Pool{Size: 768 * connectionCost, Grace: 250 * time.Millisecond}

// ConfigureServer limits what an HTTP server buffers, and tells the connections of
// Listener when they are busy. Call it after the server's Handler has been set.
func ConfigureServer(s *http.Server) {
	s.MaxHeaderBytes = maxHeaderBytes
	s.HTTP2 = &http.HTTP2Config{
		MaxReadFrameSize:              16 << 10,
		MaxReceiveBufferPerConnection: 256 << 10,
		MaxReceiveBufferPerStream:     64 << 10,
		WriteByteTimeout:              StallTimeout, // In HTTP/2, a request's own deadline can't interrupt a write to a stuck connection.
	}
	s.ConnContext = func(ctx context.Context, c net.Conn) context.Context {
		if secure, ok := c.(*tls.Conn); ok {
			c = secure.NetConn()
		}
		return context.WithValue(ctx, connectionKey{}, c)
	}
	handler := s.Handler
	s.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if c, ok := r.Context().Value(connectionKey{}).(*connection); ok {
			c.beginRequest()
			defer c.endRequest()
		}
		handler.ServeHTTP(w, r)
	})
}

type connectionKey struct{}

// Listener wraps a listener, so that idle connections are closed when there are too many.
func Listener(l net.Listener) net.Listener { return limitedListener{l} }

type limitedListener struct{ net.Listener }

func (l limitedListener) Accept() (net.Conn, error) {
	for {
		accepted, err := l.Listener.Accept()
		tcp, ok := accepted.(*net.TCPConn)
		if !ok {
			return accepted, err
		}
		c := &connection{TCPConn: tcp}
		c.client.BeginWait(c.drop)
		if c.reserveOrClose(connectionCost, MemoryTimeout) {
			return c, nil
		}
	}
}

// connection is a TCP connection that holds memory in idleConnections while it is idle.
type connection struct {
	*net.TCPConn
	client memory.Client

	mu       sync.Mutex
	requests int // how many are in handlers; HTTP/2 can have several
	received int // how many bytes have arrived since the connection became idle
	closed   bool
}

// reserveOrClose takes memory for the connection, or closes it if there is no room. It reports whether the connection is still open.
func (c *connection) reserveOrClose(size int, timeout time.Duration) bool {
	reserved := idleConnections.Reserve(context.Background(), &c.client, size, timeout)
	c.mu.Lock()
	defer c.mu.Unlock()
	if !reserved {
		c.closed = true
		c.drop()
	}
	// The connection may have closed, or become busy, during the wait for memory.
	if c.closed || c.requests > 0 {
		idleConnections.ReleaseAll(&c.client)
	}
	return !c.closed
}

func (c *connection) drop() { _ = c.TCPConn.Close() } // It may be closed already.

func (c *connection) beginRequest() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.requests++
	c.client.EndWait()
	idleConnections.ReleaseAll(&c.client)
}

func (c *connection) endRequest() {
	c.mu.Lock()
	c.requests--
	idle := c.requests == 0 && !c.closed
	// The request's headers stay in memory until net/http has finished with the request.
	cost := connectionCost + headerCost(c.received)
	if idle {
		c.received = 0
		c.client.BeginWait(c.drop)
	}
	c.mu.Unlock()
	if idle {
		c.reserveOrClose(cost, MemoryTimeout)
	}
}

// headerCost returns the memory, beyond connectionCost, that this many bytes of headers can take.
func headerCost(received int) int {
	return headerGrowth * max(0, min(received, maxHeaderBytes)-ordinaryHeaderBytes)
}

// Read counts what an idle connection receives as headers, and reserves memory for them.
func (c *connection) Read(p []byte) (int, error) {
	n, err := c.TCPConn.Read(p)
	c.mu.Lock()
	cost := 0
	if c.requests == 0 {
		cost = headerCost(c.received+n) - headerCost(c.received)
		c.received += n
	}
	c.mu.Unlock()
	if cost <= 0 {
		return n, err
	}
	if !c.reserveOrClose(cost, 0) {
		return 0, net.ErrClosed
	}
	return n, err
}

func (c *connection) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	idleConnections.ReleaseAll(&c.client)
	return c.TCPConn.Close()
}
