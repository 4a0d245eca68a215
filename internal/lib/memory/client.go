package memory

import (
	"sync"
	"time"
)

// Client is whoever memory is held for, such as a request or a connection. It can hold some in several pools.
type Client struct {
	mu           sync.Mutex
	waitingSince time.Time // zero unless the process is waiting for the client
	drop         func()
	dropped      bool
}

// BeginWait says that the process now waits for the client to send or to read.
// Until EndWait, a full pool may call drop, which must end the wait and must not use a pool.
func (c *Client) BeginWait(drop func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waitingSince, c.drop, c.dropped = time.Now(), drop, false
}

// EndWait reports whether the client was dropped during the wait.
func (c *Client) EndWait() (dropped bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waitingSince, c.drop = time.Time{}, nil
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
