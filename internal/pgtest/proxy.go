package pgtest

import (
	"bytes"
	"net"
	"net/url"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// Proxy is a TCP proxy in front of a database that simulates network faults.
type Proxy struct {
	URL string // the database's URL through the proxy

	mu                        sync.Mutex
	dropRequests, dropReplies bool
	trigger                   []byte
	fault                     func(sent []byte, at int) []byte
	conns                     []net.Conn
	closed                    bool
}

// NewProxy starts a proxy that runs until the test ends.
func NewProxy(tb testing.TB, databaseURL string) *Proxy {
	tb.Helper()
	target, err := url.Parse(databaseURL)
	require.NoError(tb, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(tb, err)
	through := *target
	through.Host = listener.Addr().String()
	p := &Proxy{URL: through.String()}

	var running sync.WaitGroup
	tb.Cleanup(func() {
		listener.Close()
		p.locked(func() { p.closed = true })
		p.Restore()
		running.Wait()
	})
	running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", target.Host)
			if err != nil {
				client.Close()
				continue
			}
			p.locked(func() {
				p.conns = append(p.conns, client, server)
				if p.closed {
					p.closeConns()
				}
			})
			running.Go(func() { forward(client, server, p.filterRequest) })
			running.Go(func() { forward(server, client, p.filterReply) })
		}
	})
	return p
}

// Cut silently drops all traffic from now on.
func (p *Proxy) Cut() { p.locked(func() { p.dropRequests, p.dropReplies = true, true }) }

// CutAt is like Cut, but starts in the middle of the next request that contains text.
func (p *Proxy) CutAt(text string) {
	p.onRequest(text, func(sent []byte, at int) []byte {
		p.dropRequests, p.dropReplies = true, true
		return sent[:at]
	})
}

// DropAnswersFrom forwards the next request that contains text, and drops every reply from then on.
func (p *Proxy) DropAnswersFrom(text string) {
	p.onRequest(text, func(sent []byte, _ int) []byte {
		p.dropReplies = true
		return sent
	})
}

// Restore closes every connection and removes all faults, so that new connections work.
func (p *Proxy) Restore() {
	p.locked(func() {
		p.closeConns()
		p.dropRequests, p.dropReplies = false, false
		p.fault = nil
	})
}

func (p *Proxy) closeConns() {
	for _, conn := range p.conns {
		conn.Close()
	}
	p.conns = nil
}

func (p *Proxy) onRequest(text string, fault func([]byte, int) []byte) {
	p.locked(func() { p.trigger, p.fault = []byte(text), fault })
}

func (p *Proxy) locked(fn func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	fn()
}

// A filter returns the bytes to forward, and whether the end of the connection should be forwarded too.
type filter func([]byte) (passed []byte, connected bool)

func (p *Proxy) filterRequest(sent []byte) ([]byte, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.dropRequests {
		return nil, false
	}
	if at := bytes.Index(sent, p.trigger); p.fault != nil && at >= 0 {
		sent = p.fault(sent, at)
		p.fault = nil
	}
	return sent, true
}

func (p *Proxy) filterReply(sent []byte) ([]byte, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.dropReplies {
		return nil, false
	}
	return sent, true
}

func forward(from, to net.Conn, pass filter) {
	buffer := make([]byte, 64<<10)
	for {
		n, err := from.Read(buffer)
		passed, connected := pass(buffer[:n])
		_, _ = to.Write(passed) // If this fails, the read in the other direction fails too.
		if err != nil {
			if connected {
				to.Close()
			}
			return
		}
	}
}
