package bridge

import "sync"

// statusFeed holds the sandbox's latest status, and notifies its followers of changes.
type news struct {
	newsMu   sync.Mutex
	standing standing
	outdated chan struct{}
}

// update changes the status. Followers are notified only if it is now different.
func (n *news) tell(change func(*standing)) {
	n.newsMu.Lock()
	defer n.newsMu.Unlock()
	before := n.standing
	change(&n.standing)
	if n.standing != before && n.outdated != nil {
		close(n.outdated)
		n.outdated = nil
	}
}

// latest returns the status, and a channel that is closed when the status next changes.
func (n *news) latest() (standing, <-chan struct{}) {
	n.newsMu.Lock()
	defer n.newsMu.Unlock()
	if n.outdated == nil {
		n.outdated = make(chan struct{})
	}
	return n.standing, n.outdated
}
