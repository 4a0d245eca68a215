package feature

import (
	"context"
	"sync"
)

// Lifetime runs a worker's background goroutines, so that the worker can end them and wait for them.
// The worker calls Begin, MarkReady and Wait. Features call the other methods.
type Lifetime struct {
	ctx     context.Context // nil until Begin
	ready   chan struct{}
	running sync.WaitGroup

	mu      sync.Mutex
	waiting bool // Wait has begun to wait, so only the running goroutines may start others
}

// NewLifetime returns a Lifetime that has not begun.
func NewLifetime() *Lifetime { return &Lifetime{ready: make(chan struct{})} }

// Begin sets the context of all goroutines. The worker calls it once it has registered.
func (l *Lifetime) Begin(ctx context.Context) { l.ctx = ctx }

// MarkReady says that the worker has found the runs of its previous process, or has failed to start.
func (l *Lifetime) MarkReady() { close(l.ready) }

// AwaitReady waits for MarkReady.
func (l *Lifetime) AwaitReady() { <-l.ready }

// Go runs a function in the background, with the worker's context.
// Use it in task handlers, run hooks and other background work.
func (l *Lifetime) Go(run func(context.Context)) {
	l.running.Go(func() { run(l.ctx) })
}

// GoWhenReady is like Go, for code that a live call can reach. Such a call may arrive before the worker has started,
// or after it has stopped. The function runs once the worker is ready. It never runs if the worker
// failed to start or has stopped.
func (l *Lifetime) GoWhenReady(run func(context.Context)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.waiting {
		return
	}
	l.running.Go(func() {
		l.AwaitReady()
		if l.ctx != nil {
			run(l.ctx)
		}
	})
}

// Wait returns once the context has ended and every goroutine has returned.
func (l *Lifetime) Wait() {
	<-l.ctx.Done()
	l.mu.Lock()
	l.waiting = true
	l.mu.Unlock()
	l.running.Wait()
}

// Cause returns why the context has ended, or nil if it has not.
func (l *Lifetime) Cause() error { return context.Cause(l.ctx) }
