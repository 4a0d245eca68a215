package server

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
	// connectionCost is what a connection takes while no request of it is being handled.
	connectionCost = 32 << 10
	// ordinaryHeaderBytes are included in that cost, with a TLS handshake.
	ordinaryHeaderBytes = 4 << 10
	// headerGrowth is what a byte of headers can take once parsed, if the fields are tiny.
	headerGrowth = 24
)

// idleConnections has the connections that have no request in a handler. They may have
// sent nothing, half their headers, or a request whose answer they do not read.
var idleConnections = memory.Pool{Size: 768 * connectionCost, Grace: 250 * time.Millisecond}

// LimitServer bounds what an HTTP server buffers, and ties its requests to the connections of LimitListener.
func LimitServer(s *http.Server) {
	s.MaxHeaderBytes = maxHeaderBytes
	s.HTTP2 = &http.HTTP2Config{
		MaxReadFrameSize: 16 << 10, MaxReceiveBufferPerConnection: 256 << 10, MaxReceiveBufferPerStream: 64 << 10,
		WriteByteTimeout: stallLimit, // A request's own deadline can't end a write to a connection that is stuck.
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

// LimitListener returns a listener that closes idle connections when there are too many.
func LimitListener(l net.Listener) net.Listener { return limitedListener{l} }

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
		if c.reserve(connectionCost, roomTimeout) {
			return c, nil
		}
	}
}

type connection struct {
	*net.TCPConn
	client memory.Client

	mu       sync.Mutex
	requests int // in handlers; HTTP/2 can have several
	received int // since it became idle
	closed   bool
}

// reserve closes the connection if it gets no room.
func (c *connection) reserve(size int, timeout time.Duration) bool {
	reserved := idleConnections.Reserve(context.Background(), &c.client, size, timeout)
	c.mu.Lock()
	defer c.mu.Unlock()
	if !reserved {
		c.closed = true
		c.drop()
	}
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
	// The request's headers stay in memory until the server has finished with it.
	idle, cost := c.requests == 0 && !c.closed, connectionCost+headerCost(c.received)
	if idle {
		c.received = 0
		c.client.BeginWait(c.drop)
	}
	c.mu.Unlock()
	if idle {
		c.reserve(cost, roomTimeout)
	}
}

func headerCost(received int) int {
	return headerGrowth * max(0, min(received, maxHeaderBytes)-ordinaryHeaderBytes)
}

func (c *connection) Read(p []byte) (int, error) {
	n, err := c.TCPConn.Read(p)
	c.mu.Lock()
	cost := 0
	if c.requests == 0 {
		cost = headerCost(c.received+n) - headerCost(c.received)
		c.received += n
	}
	c.mu.Unlock()
	if cost > 0 && !c.reserve(cost, 0) {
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
