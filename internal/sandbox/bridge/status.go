package bridge

import "sync"

// statusFeed holds the sandbox's latest status, and notifies the goroutines that wait for a change.
type statusFeed struct {
	mu       sync.Mutex
	current  status
	outdated chan struct{}
}

// update changes the status. Waiting goroutines are notified only if the status is now different.
func (n *statusFeed) update(change func(*status)) {
	n.mu.Lock()
	defer n.mu.Unlock()
	before := n.current
	change(&n.current)
	if n.current != before && n.outdated != nil {
		close(n.outdated)
		n.outdated = nil
	}
}

// latest returns the status, and a channel that is closed when the status next changes.
func (n *statusFeed) latest() (status, <-chan struct{}) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.outdated == nil {
		n.outdated = make(chan struct{})
	}
	return n.current, n.outdated
}
