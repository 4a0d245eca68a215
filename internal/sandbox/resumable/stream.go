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
type Stream struct {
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
func New() *Stream {
	s := &Stream{}
	s.changed.L = &s.mu
	s.PipeReader, s.arrivals = io.Pipe()
	return s
}

// update runs a function under the lock, and wakes every goroutine that waits for a change.
func (s *Stream) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.changed.Broadcast()
}

// Write queues data for sending. It waits while too much is unacknowledged.
func (s *Stream) Write(data []byte) (n int, err error) {
	s.update(func() {
		for len(s.unacked) > maxUnacked && !s.closed {
			s.changed.Wait()
		}
		if s.closed {
			err = io.ErrClosedPipe
			return
		}
		s.unacked = append(s.unacked, data...)
		n = len(data)
	})
	return n, err
}

// Close ends the stream for good.
func (s *Stream) Close() error {
	s.update(func() { s.closed = true })
	return s.arrivals.Close()
}

func (s *Stream) receivedBytes() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.received
}

// acknowledge discards the data that the other side has received.
func (s *Stream) acknowledge(received int64) (err error) {
	s.update(func() {
		if received < s.acked || received > s.acked+int64(len(s.unacked)) {
			err = errGarbled
			return
		}
		s.unacked = s.unacked[received-s.acked:]
		s.acked = received
	})
	return err
}

// Connection is a connection whose handshake has succeeded. A stream uses only one at a time.
type Connection struct {
	conn         io.ReadWriteCloser
	reader       *bufio.Reader
	peerReceived int64 // how many bytes the other side had received at the handshake

	ping, over bool // guarded by the stream's lock
}

// Close closes the connection, which ends Run.
func (c *Connection) Close() error { return c.conn.Close() }

// Run sends and receives the stream's data over a connection until that drops, and then closes it.
func (s *Stream) Run(c *Connection) error {
	var sending sync.WaitGroup
	defer sending.Wait()
	defer s.update(func() { c.over = true })
	defer c.Close()
	if err := s.acknowledge(c.peerReceived); err != nil {
		return err
	}
	sending.Go(func() { s.send(c) })
	return s.receive(c)
}

func (s *Stream) send(c *Connection) {
	defer c.Close()
	pings := time.AfterFunc(pingEvery, func() { s.update(func() { c.ping = true }) })
	defer pings.Stop()
	sent := c.peerReceived
	reported := s.receivedBytes()
	var frame []byte
	for {
		s.mu.Lock()
		for sent == s.acked+int64(len(s.unacked)) && s.received-reported < ackEvery && !c.ping && !c.over && !s.closed {
			s.changed.Wait()
		}
		over := c.over || s.closed || sent < s.acked
		if !over {
			data := s.unacked[sent-s.acked:]
			data = data[:min(len(data), maxFrame)]
			sent += int64(len(data))
			reported = s.received
			c.ping = false
			frame, _ = binary.Append(frame[:0], binary.BigEndian, header{frameStart, uint32(len(data)), reported}) // Its size is fixed.
			frame = append(frame, data...)
		}
		s.mu.Unlock()
		if over {
			return
		}
		if _, err := c.conn.Write(frame); err != nil {
			return
		}
		pings.Reset(pingEvery)
	}
}

func (s *Stream) receive(c *Connection) error {
	silence := time.AfterFunc(silenceTimeout, func() { c.Close() })
	defer silence.Stop()
	buffer := make([]byte, maxFrame)
	for {
		var h header
		if err := binary.Read(c.reader, binary.BigEndian, &h); err != nil {
			return err
		}
		if h.Start != frameStart || h.Length > maxFrame {
			return errGarbled
		}
		if err := s.acknowledge(h.Received); err != nil {
			return err
		}
		if h.Length == 0 {
			silence.Reset(silenceTimeout)
			continue
		}
		data := buffer[:h.Length]
		if _, err := io.ReadFull(c.reader, data); err != nil {
			return err
		}
		if _, err := s.arrivals.Write(data); err != nil {
			return err
		}
		s.update(func() { s.received += int64(len(data)) })
		silence.Reset(silenceTimeout)
	}
}
