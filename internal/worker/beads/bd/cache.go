package bd

import (
	"context"
	"sync"
)

// cache keeps the result of the latest call of a slow function that reads from the database. Callers also
// share a read that is still running.
type cache[T any] struct {
	mu     sync.Mutex
	latest *cachedRead[T]
}

type cachedRead[T any] struct {
	version string        // the version at which the read began
	done    chan struct{} // closed once value and err are set
	value   T
	err     error
}

// get returns the result of a read that began at the current version or later. One read runs at a time. A read
// continues if its caller gives up, so that a caller with a short timeout finds the result on its next try.
func (c *cache[T]) get(ctx context.Context, version func() string, read func(context.Context) (T, error)) (zero T, _ error) {
	wanted := version()
	for isRetry := false; ; isRetry = true {
		r, isNew := c.latestOrNew(ctx, version, read)
		select {
		case <-r.done:
		case <-ctx.Done():
			return zero, ctx.Err()
		}
		// On a retry the read that was too old has finished, so the read r began after get was called.
		if isNew || isRetry || r.version == wanted || r.err != nil {
			return r.value, r.err
		}
	}
}

// latestOrNew returns the latest read if it is still running or is still valid. Otherwise it starts a new one.
func (c *cache[T]) latestOrNew(ctx context.Context, version func() string, read func(context.Context) (T, error)) (_ *cachedRead[T], isNew bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if r := c.latest; r != nil && (!r.isDone() || r.err == nil && r.version == version()) {
		return r, false
	}
	r := &cachedRead[T]{version: version(), done: make(chan struct{})}
	c.latest = r
	go func() {
		defer close(r.done)
		r.value, r.err = read(context.WithoutCancel(ctx))
	}()
	return r, true
}

func (r *cachedRead[T]) isDone() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}
