// Package resumable is a stream of bytes that outlasts the connections which carry
// it. Each side keeps what the other has not acknowledged, and sends that again
// on the next connection, so an agent's pipes lose nothing to a dropped one.
package resumable

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"sync"
	"time"
)

const (
	maxFrame   = 64 << 10
	maxUnacked = 4 << 20
	ackEvery   = 256 << 10

	// A connection that is silent for silenceLimit is taken to have dropped.
	pingEvery    = 10 * time.Second
	silenceLimit = 35 * time.Second

	// frameStart lets a serial port, which has no end of connection, notice that a new one has begun.
	frameStart = 0xa7d0a7d0
)

var errGarbled = errors.New("the connection is garbled")

// header comes before each piece of data.
type header struct {
	Start, Length uint32
	Received      int64
}

// Link is one end. Reads and writes wait while no connection carries it.
type Link struct {
	*io.PipeReader
	arrivals *io.PipeWriter

	mu       sync.Mutex
	changed  sync.Cond
	unacked  []byte
	acked    int64 // where unacked starts
	received int64
	closed   bool
}

// New makes a link with no connection.
func New() *Link {
	l := &Link{}
	l.changed.L = &l.mu
	l.PipeReader, l.arrivals = io.Pipe()
	return l
}

func (l *Link) change(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
	l.changed.Broadcast()
}

func (l *Link) Write(data []byte) (n int, err error) {
	l.change(func() {
		for len(l.unacked) > maxUnacked && !l.closed {
			l.changed.Wait()
		}
		err = io.ErrClosedPipe
		if !l.closed {
			l.unacked, n, err = append(l.unacked, data...), len(data), nil
		}
	})
	return n, err
}

func (l *Link) Close() error {
	l.change(func() { l.closed = true })
	return l.arrivals.Close()
}

func (l *Link) progress() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.received
}

// acknowledge forgets what the other side says that it has.
func (l *Link) acknowledge(received int64) (err error) {
	l.change(func() {
		err = errGarbled
		if received >= l.acked && received <= l.acked+int64(len(l.unacked)) {
			l.unacked, l.acked, err = l.unacked[received-l.acked:], received, nil
		}
	})
	return err
}

// Connection carries a link. It has been greeted, and only one carries a link at a time.
type Connection struct {
	conn    io.ReadWriteCloser
	reader  *bufio.Reader
	peerHas int64

	ping, over bool // guarded by the link's lock
}

// Close ends Carry.
func (c *Connection) Close() error { return c.conn.Close() }

// Carry returns once the connection has dropped, and closes it.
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
	sent, told := c.peerHas, l.progress()
	for frame := []byte(nil); ; pings.Reset(pingEvery) {
		l.mu.Lock()
		for sent == l.acked+int64(len(l.unacked)) && l.received-told < ackEvery && !c.ping && !c.over && !l.closed {
			l.changed.Wait()
		}
		over := c.over || l.closed || sent < l.acked
		if !over {
			data := l.unacked[sent-l.acked:]
			data = data[:min(len(data), maxFrame)]
			sent, told, c.ping = sent+int64(len(data)), l.received, false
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
	}
}

func (l *Link) receive(c *Connection) error {
	silence := time.AfterFunc(silenceLimit, func() { c.Close() })
	defer silence.Stop()
	for buffer := make([]byte, maxFrame); ; silence.Reset(silenceLimit) {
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
