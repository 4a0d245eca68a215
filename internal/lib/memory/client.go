package memory

import (
	"sync"
	"time"
)

// Client is something that memory is held for, such as a request or a connection.
// One client can hold memory in several pools. The zero value is ready to use.
type Client struct {
	mu           sync.Mutex
	waitingSince time.Time // zero unless the process is waiting for the client
	drop         func()    // nil unless the process is waiting for the client
	dropped      bool      // drop was called during the latest wait
}

// BeginWait records that the process is now waiting for the client to send or to read. Until EndWait,
// a full pool may call drop. drop must end the wait, and must not call any method of a pool, because the pool's lock
// is held during the call.
func (c *Client) BeginWait(drop func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waitingSince = time.Now()
	c.drop = drop
	c.dropped = false
}

// EndWait ends the wait, and reports whether the client was dropped during it.
func (c *Client) EndWait() (dropped bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waitingSince = time.Time{}
	c.drop = nil
	return c.dropped
}

func (c *Client) state() (waitingSince time.Time, dropped bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.waitingSince, c.dropped
}

func (c *Client) dropIfWaiting() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.drop != nil {
		c.dropped = true
		c.drop()
	}
}
