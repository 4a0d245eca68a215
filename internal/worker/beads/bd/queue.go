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
	refresh                 // a list, or anything else that can wait
)

// queue lets one call run at a time: urgent calls first, and calls of one priority in order.
type queue struct {
	mu      sync.Mutex
	busy    bool
	waiting [2][]chan error // by priority; each channel gets nil for its turn, or an error
}

// enter waits for the caller's turn. If it returns nil, the caller must call leave.
func (q *queue) enter(ctx context.Context, p priority) error {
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
		// The turn will still come, and must be passed on.
		go func() {
			if err := <-turn; err == nil {
				q.leave(nil)
			}
		}()
		return ctx.Err()
	}
}

// leave lets the next call run. If busyErr is not nil, all waiting calls fail with it instead,
// since each of them would otherwise wait for its whole timeout to get the same error.
func (q *queue) leave(busyErr error) {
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
