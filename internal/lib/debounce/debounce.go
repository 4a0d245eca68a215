// Package debounce runs a function in the background after something has happened.
// A burst of triggers causes one call, and no goroutine runs while nothing happens.
package debounce

import (
	"context"
	"sync"
	"time"

	"github.com/andon/andon/internal/lib/retry"
)

// Loop calls Work after each Trigger, one call at a time. Every trigger is followed by a call
// that starts after it. Set the exported fields before the first Trigger, and don't change them.
type Loop struct {
	// Go starts a goroutine, and passes it the context that ends the loop.
	Go func(func(context.Context))
	// Delay is the time from a trigger to the call. Further triggers during the delay don't extend it.
	Delay time.Duration
	// Work returns true to be called again after Interval, even without a trigger.
	Work     func(context.Context) (again bool)
	Interval time.Duration

	mu      sync.Mutex
	pending bool // there was a trigger since the last call started
	active  bool // the goroutine was started, and a call is running or due
}

// Trigger asks for a call of Work. It never waits.
func (l *Loop) Trigger() {
	l.mu.Lock()
	wasActive := l.active
	l.pending = true
	l.active = true
	l.mu.Unlock()
	if !wasActive {
		l.Go(l.run)
	}
}

// Active reports whether a call is running or due. It stays true if the context ends while a call is due.
func (l *Loop) Active() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.active
}

// Pending reports whether there has been a trigger since the last call started.
func (l *Loop) Pending() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.pending
}

// ClearPending discards the triggers so far, so that they cause no further call. Work can use it after waiting for
// something, because the work that it is about to do covers those triggers.
func (l *Loop) ClearPending() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.pending = false
}

func (l *Loop) run(ctx context.Context) {
	wait := l.Delay
	for ctx.Err() == nil {
		if !retry.Sleep(ctx, wait) {
			return
		}
		l.ClearPending()
		switch {
		case l.Work(ctx):
			wait = l.Interval
		case l.stopIfIdle():
			return
		default:
			wait = l.Delay
		}
	}
}

// stopIfIdle marks the loop as inactive unless a trigger is pending, and reports whether it did.
func (l *Loop) stopIfIdle() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.active = l.pending
	return !l.active
}
