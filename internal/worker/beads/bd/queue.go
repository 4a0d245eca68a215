package bd

import (
	"context"
	"slices"
	"sync"
)

// priority decides which waiting call runs next.
type priority int

const (
	urgent  priority = iota // a write, or a read that a write depends on
	canWait                 // a list, or anything else that can wait
)

// queue lets one call run at a time: urgent calls first, and calls of one priority in order.
type queue struct {
	mu      sync.Mutex
	busy    bool
	waiting [2][]chan error // by priority; each channel gets nil when its call may run, or else an error
}

// acquire waits until the caller may run bd. If it returns nil, the caller must call release.
func (q *queue) acquire(ctx context.Context, p priority) error {
	turn := make(chan error, 1)
	q.mu.Lock()
	if q.busy {
		q.waiting[p] = append(q.waiting[p], turn)
	} else {
		q.busy = true
		turn <- nil
	}
	q.mu.Unlock()
	select {
	case err := <-turn:
		return err
	case <-ctx.Done():
		// The channel is still in the queue. When it is signalled, let the next call run.
		go func() {
			if err := <-turn; err == nil {
				q.release(nil)
			}
		}()
		return ctx.Err()
	}
}

// release lets the next call run. If busyErr is not nil, all waiting calls fail with it instead,
// since each of them would otherwise wait for its whole timeout to get the same error.
func (q *queue) release(busyErr error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if busyErr != nil {
		for _, turn := range slices.Concat(q.waiting[:]...) {
			turn <- busyErr
		}
		clear(q.waiting[:])
	}
	for p, turns := range q.waiting {
		if len(turns) > 0 {
			q.waiting[p] = turns[1:]
			turns[0] <- nil
			return
		}
	}
	q.busy = false
}
