// Package memory limits how much memory clients can make a process hold. The HTTP server and both ends of a worker's
// connection to it use this package. Start with Pool.
//
// Code reserves bytes from a Pool before it allocates them. When a pool is full, it makes
// room by dropping stalled clients: those that keep the process waiting. If there are
// none, the reservation is refused.
package memory

import (
	"context"
	"math"
	"sync"
	"time"
)

const (
	// recheckInterval is how often a waiting reservation checks for newly stalled clients.
	recheckInterval = 50 * time.Millisecond
	// dropTimeout is how long a reservation waits for the memory of clients that were dropped.
	dropTimeout = time.Second
)

// Pool is a budget of bytes. Set its exported fields before use.
type Pool struct {
	Size int
	// Grace is how long a client may keep the process waiting before it counts as stalled.
	Grace time.Duration
	// Overdraft lets a client hold more than Size while no other client holds anything.
	Overdraft bool
	// SpareSmaller means that a stalled client is never dropped to make room for a client that already holds more
	// memory.
	SpareSmaller bool

	mu    sync.Mutex
	used  int
	held  map[*Client]int
	freed chan struct{} // closed at the next release; nil while nobody waits
}

// Reserve takes bytes for a client, and reports whether it could. It waits up to timeout for
// room, and up to dropTimeout longer if dropped clients are about to release enough memory.
func (p *Pool) Reserve(ctx context.Context, c *Client, size int, timeout time.Duration) bool {
	var began time.Time
	for {
		ok, roomSoon, freed := p.tryReserve(c, size)
		if ok {
			return true
		}
		if began.IsZero() {
			began = time.Now()
		}
		overdue := time.Since(began) - timeout
		if (overdue >= 0 && !roomSoon) || overdue > dropTimeout {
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

// tryReserve takes the bytes if there is room. If not, it drops stalled clients. roomSoon then says whether the
// dropped clients hold enough bytes, and freed is closed at the next release.
func (p *Pool) tryReserve(c *Client, size int) (ok, roomSoon bool, freed <-chan struct{}) {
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

// dropStalled drops stalled clients until the dropped ones hold at least the missing bytes, and reports whether it
// reached that amount. It starts with the client that holds the most. In a tie, it starts with the one that stalled
// first.
func (p *Pool) dropStalled(requester *Client, missing int) bool {
	for {
		var victim *Client
		var victimSince time.Time
		freeing := 0 // bytes that dropped clients still hold
		stalledBefore := time.Now().Add(-p.Grace)
		for c, size := range p.held {
			since, dropped := c.state()
			stalled := !since.IsZero() && !since.After(stalledBefore)
			switch {
			case c == requester:
				continue
			case dropped:
				freeing += size
			case !stalled || (p.SpareSmaller && size < p.held[requester]):
				continue
			case victim == nil || size > p.held[victim] || (size == p.held[victim] && since.Before(victimSince)):
				victim, victimSince = c, since
			}
		}
		if freeing >= missing || victim == nil {
			return freeing >= missing
		}
		victim.dropIfWaiting()
	}
}

// Release returns some of the bytes that a client holds to the pool.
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

// ReleaseAll returns all the bytes that a client holds to the pool.
func (p *Pool) ReleaseAll(c *Client) { p.Release(c, math.MaxInt) }
