package harness

import (
	"io"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// Proxy is a TCP proxy on loopback. A test puts it in front of a core to simulate network faults.
type Proxy struct {
	URL string

	dropResponses atomic.Bool

	mu    sync.Mutex
	cut   bool
	conns []net.Conn
}

// NewProxy starts a proxy to a core's URL. It runs until the test ends.
func NewProxy(t *testing.T, coreURL string) *Proxy {
	t.Helper()
	core, err := url.Parse(coreURL)
	require.NoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	p := &Proxy{URL: core.Scheme + "://" + listener.Addr().String()}
	t.Cleanup(func() {
		listener.Close()
		p.Cut()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.forward(client, core.Host)
		}
	}()
	return p
}

func (p *Proxy) forward(client net.Conn, address string) {
	defer client.Close()
	core, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer core.Close()
	p.mu.Lock()
	cut := p.cut
	p.conns = append(p.conns, client, core)
	p.mu.Unlock()
	if cut {
		return
	}
	// An error in either direction only ends the connection, which both sides notice.
	go func() {
		_, _ = io.Copy(core, client)
		core.Close()
	}()
	_, _ = io.Copy(droppingWriter{to: client, drop: &p.dropResponses}, core)
}

// droppingWriter discards what is written to it while drop is true.
type droppingWriter struct {
	to   io.Writer
	drop *atomic.Bool
}

func (w droppingWriter) Write(p []byte) (int, error) {
	if w.drop.Load() {
		return len(p), nil
	}
	return w.to.Write(p)
}

// DropResponses discards everything that the core sends, until Restore. The core still receives requests.
func (p *Proxy) DropResponses() { p.dropResponses.Store(true) }

// Cut closes every connection, and closes each new one at once, until Restore.
func (p *Proxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, conn := range p.conns {
		conn.Close()
	}
	p.cut = true
	p.conns = nil
}

// Restore makes new connections work. It closes the existing ones, which may have lost bytes.
func (p *Proxy) Restore() {
	p.Cut()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cut = false
	p.dropResponses.Store(false)
}
