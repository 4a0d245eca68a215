package lan

import (
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"
)

// Relay forwards TCP connections to one address, and can drop the replies.
type Relay struct {
	Inside  string // its address on the LAN
	Outside string // its address on the test's own loopback

	hub      *Host
	target   string
	dropping atomic.Bool
	Dropped  atomic.Int64 // connections that lost a reply
}

// Relay starts a relay on the hub. It runs until the test ends.
func (l *LAN) Relay(target string) *Relay {
	l.t.Helper()
	r := &Relay{hub: l.Host, target: target}
	listen := func(ip string) string {
		listener, err := net.Listen("tcp", ip+":0")
		require.NoError(l.t, err)
		var accepting sync.WaitGroup
		l.t.Cleanup(accepting.Wait)
		l.t.Cleanup(func() { listener.Close() })
		accepting.Go(func() {
			for {
				conn, err := listener.Accept()
				if err != nil {
					return
				}
				go r.forward(conn)
			}
		})
		return listener.Addr().String()
	}
	r.Outside = listen("127.0.0.1")
	l.Do(func() { r.Inside = listen(l.IP) })
	return r
}

// DropReplies turns the fault on or off. While it is on, requests arrive, but each connection is closed when its reply comes.
func (r *Relay) DropReplies(on bool) { r.dropping.Store(on) }

func (r *Relay) forward(client net.Conn) {
	defer client.Close()
	var server net.Conn
	var err error
	enterErr := within(r.hub.enter, func() { server, err = net.DialTimeout("tcp", r.target, 2*time.Second) })
	if enterErr != nil || err != nil {
		return
	}
	defer server.Close()
	go func() {
		_, _ = io.Copy(server, client) // An error only ends the connection, which the other side notices.
		server.Close()
	}()
	buffer := make([]byte, 32<<10)
	for err == nil {
		var n int
		n, err = server.Read(buffer)
		if n > 0 && r.dropping.Load() {
			r.Dropped.Add(1)
			return
		}
		if _, err := client.Write(buffer[:n]); err != nil {
			return
		}
	}
}
