// Package resumable provides a byte stream that outlives the connections which carry it. Each side keeps what the
// other has not acknowledged, and sends it again on the next connection, so that an agent's pipes lose nothing
// when a connection drops.
//
// The bridge is the client and the guest is the server. Start with protocol.go.
package resumable

import (
	"bufio"
	"encoding/binary"
	"io"
	"sync"
	"time"
)

// Stream is one end of the stream. While there is no connection, reads wait, and writes are buffered up to
// maxUnacked.
type Link struct {
	*io.PipeReader
	arrivals *io.PipeWriter

	mu       sync.Mutex
	changed  sync.Cond
	unacked  []byte
	acked    int64 // the offset in the stream at which unacked starts
	received int64
	closed   bool
}

// New returns a stream with no connection.
func New() *Link {
	l := &Link{}
	l.changed.L = &l.mu
	l.PipeReader, l.arrivals = io.Pipe()
	return l
}

// update runs a function under the lock, and wakes every goroutine that waits for a change.
func (l *Link) change(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
	l.changed.Broadcast()
}

// Write queues data for sending. It waits while too much is unacknowledged.
func (l *Link) Write(data []byte) (n int, err error) {
	l.change(func() {
		for len(l.unacked) > maxUnacked && !l.closed {
			l.changed.Wait()
		}
		if l.closed {
			err = io.ErrClosedPipe
			return
		}
		l.unacked = append(l.unacked, data...)
		n = len(data)
	})
	return n, err
}

// Close ends the stream for good.
func (l *Link) Close() error {
	l.change(func() { l.closed = true })
	return l.arrivals.Close()
}

func (l *Link) progress() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.received
}

// acknowledge discards the data that the other side has received.
func (l *Link) acknowledge(received int64) (err error) {
	l.change(func() {
		if received < l.acked || received > l.acked+int64(len(l.unacked)) {
			err = errGarbled
			return
		}
		l.unacked = l.unacked[received-l.acked:]
		l.acked = received
	})
	return err
}

// Connection is a connection whose handshake has succeeded. A stream uses only one at a time.
type Connection struct {
	conn    io.ReadWriteCloser
	reader  *bufio.Reader
	peerHas int64 // how many bytes the other side had received at the handshake

	ping, over bool // guarded by the stream's lock
}

// Close closes the connection, which ends Run.
func (c *Connection) Close() error { return c.conn.Close() }

// Run sends and receives the stream's data over a connection until that drops, and then closes it.
func (l *Link) Carry(c *Connection) error {
	var sending sync.WaitGroup
	defer sending.Wait()
	defer l.change(func() { c.over = true })
	defer c.Close()
	if err := l.acknowledge(c.peerHas); err != nil {
		return err
	}
	sending.Go(func() { l.send(c) })
	return l.receive(c)
}

func (l *Link) send(c *Connection) {
	defer c.Close()
	pings := time.AfterFunc(pingEvery, func() { l.change(func() { c.ping = true }) })
	defer pings.Stop()
	sent := c.peerHas
	told := l.progress()
	var frame []byte
	for {
		l.mu.Lock()
		for sent == l.acked+int64(len(l.unacked)) && l.received-told < ackEvery && !c.ping && !c.over && !l.closed {
			l.changed.Wait()
		}
		over := c.over || l.closed || sent < l.acked
		if !over {
			data := l.unacked[sent-l.acked:]
			data = data[:min(len(data), maxFrame)]
			sent += int64(len(data))
			told = l.received
			c.ping = false
			frame, _ = binary.Append(frame[:0], binary.BigEndian, header{frameStart, uint32(len(data)), told}) // Its size is fixed.
			frame = append(frame, data...)
		}
		l.mu.Unlock()
		if over {
			return
		}
		if _, err := c.conn.Write(frame); err != nil {
			return
		}
		pings.Reset(pingEvery)
	}
}

func (l *Link) receive(c *Connection) error {
	silence := time.AfterFunc(silenceLimit, func() { c.Close() })
	defer silence.Stop()
	buffer := make([]byte, maxFrame)
	for ; ; silence.Reset(silenceLimit) {
		var h header
		if err := binary.Read(c.reader, binary.BigEndian, &h); err != nil {
			return err
		}
		if h.Start != frameStart || h.Length > maxFrame {
			return errGarbled
		}
		if err := l.acknowledge(h.Received); err != nil {
			return err
		}
		if h.Length == 0 {
			continue
		}
		data := buffer[:h.Length]
		if _, err := io.ReadFull(c.reader, data); err != nil {
			return err
		}
		if _, err := l.arrivals.Write(data); err != nil {
			return err
		}
		l.change(func() { l.received += int64(len(data)) })
	}
}
