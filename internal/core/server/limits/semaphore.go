package limits

import (
	"context"
	"sync/atomic"
	"time"
)

const (
	// maxQueueLength is how many new requests may wait for each semaphore.
	maxQueueLength = 150
	// queueTimeout is how long a new request waits there. Behind large responses, even a short queue is slow.
	queueTimeout = 20 * time.Second
)

// semaphore limits how many responses are built at once. A memory pool can't
// do that, because the size of a response is known only after it has been built.
type semaphore struct {
	slots   chan struct{} // holds one value for each slot in use
	waiting atomic.Int32  // the calls of acquireOrRefuse in progress
}

func newSemaphore(slots int) semaphore { return semaphore{slots: make(chan struct{}, slots)} }

// acquireOrRefuse takes a slot for a new request. It returns ErrBusy if the queue is too long or too slow.
func (s *semaphore) acquireOrRefuse(ctx context.Context) error {
	waiting := s.waiting.Add(1)
	defer s.waiting.Add(-1)
	if waiting > maxQueueLength {
		return ErrBusy
	}
	select {
	case s.slots <- struct{}{}:
		return nil
	case <-time.After(queueTimeout):
		return ErrBusy
	case <-ctx.Done():
		return ctx.Err()
	}
}

// acquire waits for a slot until ctx ends.
func (s *semaphore) acquire(ctx context.Context) error {
	select {
	case s.slots <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *semaphore) release() { <-s.slots }
