package limits

import (
	"context"
	"slices"
	"sync"
	"time"
)

// streamChunkSize is how much of a stream a client must read within StallTimeout.
const streamChunkSize = 64 << 10

// Stream writes a long-lived response within the limits. It is safe for concurrent use.
// A client that stalls is dropped, and can resume on a new connection.
type Stream struct {
	request     *Request
	ctx         context.Context
	cancel      context.CancelFunc
	beforeWrite func() error

	mu       sync.Mutex // held during a write
	deadline time.Time  // the connection's current write deadline
}

// Stream returns a writer for the rest of the response. cancel must end ctx; the stream calls it when a write fails.
// The stream calls beforeWrite before each chunk, and the write fails if beforeWrite returns an error.
func (req *Request) Stream(ctx context.Context, cancel context.CancelFunc, beforeWrite func() error) *Stream {
	return &Stream{request: req, ctx: ctx, cancel: cancel, beforeWrite: beforeWrite}
}

// Reserve takes memory for a large message, and reports whether it got the memory within the timeout.
func (s *Stream) Reserve(size int, timeout time.Duration) bool {
	return s.request.limits.responses.Reserve(s.ctx, s.request.client, size, timeout)
}

// Release frees memory that Reserve took.
func (s *Stream) Release(size int) { s.request.limits.responses.Release(s.request.client, size) }

// BeginLogRead waits until this stream may read the event log, which only a few streams do at once.
// If it succeeds, call EndLogRead afterwards.
func (s *Stream) BeginLogRead() error { return s.request.limits.streamReads.acquire(s.ctx) }

// EndLogRead lets another stream read the event log.
func (s *Stream) EndLogRead() { s.request.limits.streamReads.release() }

// Send writes text and flushes it.
func (s *Stream) Send(text []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.request.waitForClient(s.drop, func() error { return s.writeChunks(text) })
	if err != nil {
		s.cancel()
	}
	return err
}

func (s *Stream) drop() {
	s.cancel()
	s.request.interruptTransfers()
}

func (s *Stream) writeChunks(text []byte) error {
	for chunk := range slices.Chunk(text, streamChunkSize) {
		if err := s.beforeWrite(); err != nil {
			return err
		}
		// The deadline is moved at most once a second, because moving it for each keystroke's echo would slow the echo.
		if time.Until(s.deadline) < StallTimeout {
			s.deadline = time.Now().Add(StallTimeout + time.Second)
			if err := s.request.control.SetWriteDeadline(s.deadline); err != nil {
				return err
			}
		}
		if err := s.request.send(chunk); err != nil {
			return err
		}
	}
	return s.request.control.Flush()
}
