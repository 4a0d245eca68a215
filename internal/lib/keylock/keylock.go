// Package keylock provides one lock for each key, such as a repository's path or a session's id.
package keylock

import (
	"context"
	"sync"
)

// Locks is a set of locks. A key takes up memory only while its lock is held or awaited.
// The zero value is ready to use.
type Locks[Key comparable] struct {
	mu    sync.Mutex
	locks map[Key]*lock
}

type lock struct {
	held  chan struct{} // full while the lock is held
	users int           // the goroutines that hold the lock or wait for it; guarded by Locks.mu
}

// Lock waits for the key's lock, and returns the function that releases it.
// If ctx ends first, it returns the context's error.
func (l *Locks[Key]) Lock(ctx context.Context, key Key) (unlock func(), err error) {
	entry := l.addUser(key)
	select {
	case entry.held <- struct{}{}:
		return func() {
			<-entry.held
			l.removeUser(key, entry)
		}, nil
	case <-ctx.Done():
		l.removeUser(key, entry)
		return nil, ctx.Err()
	}
}

func (l *Locks[Key]) addUser(key Key) *lock {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.locks == nil {
		l.locks = map[Key]*lock{}
	}
	entry := l.locks[key]
	if entry == nil {
		entry = &lock{held: make(chan struct{}, 1)}
		l.locks[key] = entry
	}
	entry.users++
	return entry
}

func (l *Locks[Key]) removeUser(key Key, entry *lock) {
	l.mu.Lock()
	defer l.mu.Unlock()
	entry.users--
	if entry.users == 0 {
		delete(l.locks, key)
	}
}
