package bd

import (
	"context"
	"sync"
)

// memo keeps the latest reading of something, and shares it while it is under way.
type memo[T any] struct {
	mu     sync.Mutex
	latest *reading[T]
}

type reading[T any] struct {
	version string
	done    chan struct{}
	value   T
	err     error
}

// get gives a reading that began at this version or after it. One runs at a time,
// and goes on if its caller leaves, so that impatient callers still get there.
func (m *memo[T]) get(ctx context.Context, version func() string, read func(context.Context) (T, error)) (none T, _ error) {
	asked := version()
	for later := false; ; later = true {
		m.mu.Lock()
		r := m.latest
		if r == nil || r.isDone() && (r.err != nil || r.version != version()) {
			r, later = &reading[T]{version: version(), done: make(chan struct{})}, true
			m.latest = r
			go func() {
				defer close(r.done)
				r.value, r.err = read(context.WithoutCancel(ctx))
			}()
		}
		m.mu.Unlock()
		select {
		case <-r.done:
		case <-ctx.Done():
			return none, ctx.Err()
		}
		if later || r.version == asked || r.err != nil {
			return r.value, r.err
		}
	}
}

func (r *reading[T]) isDone() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}
