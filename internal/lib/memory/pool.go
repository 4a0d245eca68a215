// Package memory bounds what a process holds on behalf of its clients.
//
// Code reserves bytes from a Pool before it allocates them. When a pool is full,
// clients that keep the process waiting are dropped to make room, and if there
// are none, the reservation is refused.
package memory

import (
	"context"
	"math"
	"sync"
	"time"
)

const (
	// recheckInterval is how often a waiting reservation looks for clients that have stalled since.
	recheckInterval = 50 * time.Millisecond
	// dropTimeout is how long a reservation waits for the memory of clients that were dropped.
	dropTimeout = time.Second
)

// Pool is a budget of bytes. Set its exported fields before use.
type Pool struct {
	Size int
	// Grace is how long a client may keep the process waiting before it counts as stalled.
	Grace time.Duration
	// Overdraft lets a client have more than Size while no other has anything.
	Overdraft bool
	// SpareSmaller keeps a client from making room by dropping those that hold less than it does.
	SpareSmaller bool

	mu    sync.Mutex
	used  int
	held  map[*Client]int
	freed chan struct{} // closed at the next release; nil while nobody waits
}

// Reserve takes bytes for a client, and reports whether it could. It waits at most about timeout for room.
func (p *Pool) Reserve(ctx context.Context, c *Client, size int, timeout time.Duration) bool {
	var began time.Time
	for {
		ok, soon, freed := p.tryReserve(c, size)
		if ok {
			return true
		}
		if began.IsZero() {
			began = time.Now()
		}
		if late := time.Since(began) - timeout; late >= 0 && !soon || late > dropTimeout {
			return false
		}
		select {
		case <-freed:
		case <-time.After(recheckInterval):
		case <-ctx.Done():
			return false
		}
	}
}

// tryReserve also reports whether the clients that were dropped will leave enough room soon.
func (p *Pool) tryReserve(c *Client, size int) (ok, soon bool, freed <-chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	missing := p.used + size - p.Size
	if p.Overdraft {
		missing = min(missing, p.used-p.held[c])
	}
	if missing <= 0 {
		if p.held == nil {
			p.held = map[*Client]int{}
		}
		p.used += size
		p.held[c] += size
		return true, false, nil
	}
	if p.freed == nil {
		p.freed = make(chan struct{})
	}
	return false, p.dropStalled(c, missing), p.freed
}

// dropStalled drops stalled clients until they hold the missing bytes, and reports whether they do. It
// takes those that hold the most first, then those that stalled first.
func (p *Pool) dropStalled(asker *Client, missing int) bool {
	for {
		var victim *Client
		var victimSince time.Time
		freeing, stalledBy := 0, time.Now().Add(-p.Grace)
		for c, size := range p.held {
			since, dropped := c.state()
			switch {
			case c == asker:
			case dropped:
				freeing += size
			case since.IsZero() || since.After(stalledBy) || p.SpareSmaller && size < p.held[asker]:
			case victim == nil || size > p.held[victim] || size == p.held[victim] && since.Before(victimSince):
				victim, victimSince = c, since
			}
		}
		if freeing >= missing || victim == nil {
			return freeing >= missing
		}
		victim.dropIfWaiting()
	}
}

// Release gives back some of what a client holds.
func (p *Pool) Release(c *Client, size int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	size = min(size, p.held[c])
	if size == 0 {
		return
	}
	p.used -= size
	p.held[c] -= size
	if p.held[c] == 0 {
		delete(p.held, c)
	}
	if p.freed != nil {
		close(p.freed)
		p.freed = nil
	}
}

// ReleaseAll gives back all that a client holds.
func (p *Pool) ReleaseAll(c *Client) { p.Release(c, math.MaxInt) }
