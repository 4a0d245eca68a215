package bd

import (
	"context"
	"slices"
	"sync"
)

// lane is a call's place in the queue.
type lane int

const (
	urgent  lane = iota // a write, or a read that one waits for
	refresh             // a list, or anything else that can wait
)

// queue lets one call run at a time: the urgent ones first, and each lane in order.
type queue struct {
	mu      sync.Mutex
	busy    bool
	waiting [2][]chan error
}

func (q *queue) enter(ctx context.Context, l lane) error {
	turn := make(chan error, 1)
	q.mu.Lock()
	if q.busy {
		q.waiting[l] = append(q.waiting[l], turn)
	} else {
		q.busy = true
		turn <- nil
	}
	q.mu.Unlock()
	select {
	case err := <-turn:
		return err
	case <-ctx.Done():
		go func() {
			if <-turn == nil {
				q.leave(nil)
			}
		}()
		return ctx.Err()
	}
}

// leave passes the turn on. With a jam, it turns away all who wait: each would
// otherwise take its full time limit to learn the same.
func (q *queue) leave(jam error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if jam != nil {
		for _, turn := range slices.Concat(q.waiting[:]...) {
			turn <- jam
		}
		clear(q.waiting[:])
	}
	for l, turns := range q.waiting {
		if len(turns) > 0 {
			q.waiting[l] = turns[1:]
			turns[0] <- nil
			return
		}
	}
	q.busy = false
}
