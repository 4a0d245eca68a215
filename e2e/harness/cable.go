package harness

import (
	"io"
	"net"
	"net/url"
	"sync"
	"sync/atomic"

	"github.com/stretchr/testify/require"
)

// Cable is a TCP proxy on loopback, for a test to spoil the way to a core.
type Cable struct {
	URL string

	deaf  atomic.Bool
	mu    sync.Mutex
	cut   bool
	conns []net.Conn
}

// NewCable leads to a core's URL.
func (a *Andon) NewCable(coreURL string) *Cable {
	a.t.Helper()
	core, err := url.Parse(coreURL)
	require.NoError(a.t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(a.t, err)
	c := &Cable{URL: core.Scheme + "://" + listener.Addr().String()}
	a.t.Cleanup(func() {
		listener.Close()
		c.Cut()
	})
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go c.carry(near, core.Host)
		}
	}()
	return c
}

func (c *Cable) carry(near net.Conn, address string) {
	defer near.Close()
	far, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer far.Close()
	c.mu.Lock()
	cut := c.cut
	c.conns = append(c.conns, near, far)
	c.mu.Unlock()
	if cut {
		return
	}
	go func() {
		_, _ = io.Copy(far, near) // Any end is as good as another.
		far.Close()
	}()
	_, _ = io.Copy(answers{near, &c.deaf}, far)
}

type answers struct {
	to      io.Writer
	dropped *atomic.Bool
}

func (w answers) Write(p []byte) (int, error) {
	if w.dropped.Load() {
		return len(p), nil
	}
	return w.to.Write(p)
}

// DropAnswers loses all that the core sends from now on, and still carries the rest.
func (c *Cable) DropAnswers() { c.deaf.Store(true) }

// Cut breaks every connection, and takes no more until Mend.
func (c *Cable) Cut() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, conn := range c.conns {
		conn.Close()
	}
	c.cut, c.conns = true, nil
}

// Mend breaks the connections that have lost bytes, and carries new ones whole.
func (c *Cable) Mend() {
	c.Cut()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cut = false
	c.deaf.Store(false)
}
